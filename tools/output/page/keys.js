/* SPDX-License-Identifier: MIT */

/* What the keys do while the timeline has the focus, and the line that says so. */

const ZOOM_STEP = 1.6, PAN_STEP = 0.2;

/* Each with how it is shown, and what each of its keys does. */
const KEYS = [
   ["W S", "zoom", {
      "w W + =": timeline => timeline.zoom(1 / ZOOM_STEP),
      "s S -": timeline => timeline.zoom(ZOOM_STEP),
   }],
   ["A D", "pan", {
      "a A": ({view}) => view.pan(-PAN_STEP * view.span),
      "d D": ({view}) => view.pan(PAN_STEP * view.span),
   }],
   ["← → ↑ ↓", "select", {
      ArrowLeft: timeline => timeline.stepAlong(-1),
      ArrowRight: timeline => timeline.stepAlong(1),
      ArrowUp: timeline => timeline.stepAcross(-1),
      ArrowDown: timeline => timeline.stepAcross(1),
   }],
   ["F", "fit", {"f F Enter": timeline => timeline.fit()}],
   ["0", "all", {"0 Home": ({view}) => view.showAll()}],
   ["C", "follow the arrow", {"c C": timeline => timeline.followArrow()}],
   ["/", "search", {"/": ({search}) => search.box.select()}],
   ["N P", "next, previous", {
      "n N": ({search}) => search.step(1),
      "p P": ({search}) => search.step(-1),
   }],
   ["Esc", "clear", {Escape: timeline => timeline.dismiss()}],
];

function prepareKeys(timeline, help) {
   const actions = new Map();

   for (const [shown, meaning, group] of KEYS) {
      const item = add(help, "span");
      add(item, "kbd", {}, shown);
      item.append(` ${meaning} `);
      for (const [keys, act] of Object.entries(group))
         keys.split(" ").forEach(key => actions.set(key, act));
   }

   timeline.scroller.addEventListener("keydown", event => {
      if (actions.has(event.key) && !event.ctrlKey && !event.metaKey && !event.altKey) {
         event.preventDefault();
         actions.get(event.key)(timeline);
      }
   });
}
