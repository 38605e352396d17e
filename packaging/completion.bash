# SPDX-License-Identifier: MIT
# Bash completion for gputap. It needs the bash-completion package.

_gputap() {
   # shellcheck disable=SC2034 # _init_completion sets them all
   local cur prev words cword split
   _init_completion -s || return

   local views='--json --csv --markdown --html --table --sort --reverse --top'
   local filters='--name --process --queue --from --to'
   local hints='--gfx --code --npu --npu-events --npu-clock'
   local recording='--output --detail --frames --delay --duration --while-file --cl-profiling --sqtt
                    --sqtt-buffer --sqtt-limit --sqtt-instructions --sqtt-code --wait --quiet
                    --hang-after --kill-on-hang --keep-last --snapshot-on --snapshot-limit
                    --stacks --shaders --counters --compress --sqtt-counters'
   local -A flags=(
      [record]=$recording
      [top]="$recording --batch"
      [report]="$views $filters $hints --check --by --frame"
      [diff]="$views $filters $hints --fail-above --gate --vs"
      [bench]="$views $filters --fail-above --gate --runs"
      [export]="$hints --output --waves --from --to --frames"
      [decode]='--json --stats --keep-going --limit --address --buffer --gen --engine --nested
                --genxml --gfx --sqtt-streams --shader-engines'
      [doctor]='--truth --sqtt'
   )
   # Every option that takes a value: FILE, its choices, or nothing if it is free text.
   local -A values=(
      [-o]=FILE [--output]=FILE [--while-file]=FILE [--shaders]=FILE [--html]=FILE [--genxml]=FILE
      [--detail]='submit pass draw'
      [--cl-profiling]='native host'
      [--sqtt]='frame= submit= label= file='
      [--sqtt-instructions]='on off' [--sqtt-counters]='on off'
      [--sqtt-code]='outside always'
      [--snapshot-on]='hang file='
      [--hang-after]='' [--keep-last]='' [--snapshot-limit]=''
      [--engine]='render compute copy video vebox'
      [--by]='size label queue' [--frame]=''
      [--nested]='on off'
      [--frames]='' [--delay]='' [--duration]='' [--sqtt-buffer]='' [--sqtt-limit]=''
      [--table]='' [--sort]='' [--top]='' [--fail-above]='' [--runs]=''
      [--gate]='execution total count new frames memory all'
      [--name]='' [--process]='' [--queue]='' [--from]='' [--to]=''
      [--gfx]='' [--code]=FILE [--npu]='' [--npu-events]='' [--npu-clock]=''
      [--limit]='' [--address]='' [--buffer]='' [--gen]='' [--sqtt-streams]='' [--shader-engines]=''
   )
   local command=${words[1]} i

   if ((cword == 1)); then
      mapfile -t COMPREPLY < <(compgen -W "${!flags[*]} --help --version" -- "$cur")
      return
   fi
   [[ $command && ${flags[$command]-} ]] || return

   # From the program's name on, the line is that program's.
   if [[ $command == record || $command == top ]]; then
      for ((i = 2; i <= cword; i++)); do
         if [[ ${words[i]} == -- ]] && ((i < cword)); then
            _gputap_program $((i + 1))
            return
         elif [[ ${words[i]} && ${values[${words[i]}]+set} ]]; then
            ((i++))
         elif [[ $command == record && ${words[i]} != -* ]]; then
            _gputap_program "$i"
            return
         fi
      done
   fi

   # The --sqtt of doctor takes no value.
   [[ $command != doctor ]] || values=()

   if [[ $prev && ${values[$prev]-} == FILE ]]; then
      _filedir
   elif [[ $prev && ${values[$prev]+set} ]]; then
      mapfile -t COMPREPLY < <(compgen -W "${values[$prev]}" -- "$cur")
      [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace
   elif [[ $cur == -* || $command == doctor ]]; then
      mapfile -t COMPREPLY < <(compgen -W "${flags[$command]} --help" -- "$cur")
   else
      _filedir
   fi
}

# Takes an index into `words`. COMP_WORDS has more, because bash also splits at =.
_gputap_program() {
   local before offset=0 IFS=
   before=${words[*]:0:$1}
   while [[ $before ]] && ((offset < COMP_CWORD)); do
      before=${before#"${COMP_WORDS[offset++]}"}
   done
   IFS=$' \t\n'
   _command_offset "$offset"
}

complete -F _gputap gputap
