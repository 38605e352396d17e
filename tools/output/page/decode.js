/* SPDX-License-Identifier: MIT */

/*
 * Reads what lanes.c wrote: gzip, in base64, of records that are made of varints.
 *
 *    0 size bytes                                            the next text
 *    1 type process track pid process-name track-name kind   the next lane
 *    2+lane name start length id group fields (key value)*   an event
 *
 * Names, kinds and keys are the numbers of texts. Start, id and group are steps from the lane's
 * last event, with the sign in the lowest bit. A key's lowest bit says that its value is a number
 * and not a text.
 */

const RECORD = {text: 0, lane: 1, event: 2};
const LANE_TYPES = ["frames", "thread", "queue", "counter"];

async function unpack(base64) {
   const text = atob(base64), bytes = new Uint8Array(text.length);
   for (let i = 0; i < text.length; i++)
      bytes[i] = text.charCodeAt(i);

   const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"));
   return new Uint8Array(await new Response(stream).arrayBuffer());
}

class Varints {
   constructor(bytes, at = 0) {
      this.bytes = bytes;
      this.at = at;
   }

   /* Shifts would cut it to 32 bits. */
   next() {
      let byte = this.bytes[this.at++], value = byte & 127;
      for (let weight = 128; byte > 127; weight *= 128) {
         byte = this.bytes[this.at++];
         value += (byte & 127) * weight;
      }
      return value;
   }

   nextSigned() {
      const isNegative = this.bytes[this.at] & 1, value = this.next();
      return isNegative ? -(value + 1) / 2 : value / 2;
   }
}

/* An event is an index into the columns: millions of objects would take seconds to make. */
class Events {
   constructor(bytes, count) {
      Object.assign(this, {bytes, count, lanes: [], textsAt: [], texts: []});
      for (const column of ["start", "end", "id"])
         this[column] = new Float64Array(count);
      for (const column of ["lane", "name", "group", "fieldsAt"])
         this[column] = new Uint32Array(count);
      this.decoder = new TextDecoder("utf-8", {ignoreBOM: true});

      const input = new Varints(bytes);
      for (let event = 0; input.at < bytes.length;) {
         const record = input.next();
         if (record === RECORD.text)
            this.noteText(input);
         else if (record === RECORD.lane)
            this.readLane(input);
         else
            this.readEvent(input, record - RECORD.event, event++);
      }
   }

   noteText(input) {
      this.textsAt.push(input.at);
      this.texts.push(null);
      const size = input.next();
      input.at += size;
   }

   readLane(input) {
      this.lanes.push({
         type: LANE_TYPES[input.next()],
         process: input.next(),
         trackNumber: input.next(),
         pid: input.next(),
         processName: this.text(input.next()),
         trackName: this.text(input.next()),
         kind: this.text(input.next()),
         last: new Float64Array(3),
      });
   }

   readEvent(input, lane, event) {
      const last = this.lanes[lane].last;

      this.lane[event] = lane;
      this.name[event] = input.next();
      this.start[event] = last[0] += input.nextSigned();
      this.end[event] = last[0] + input.next();
      this.id[event] = last[1] += input.nextSigned();
      this.group[event] = last[2] += input.nextSigned();
      this.fieldsAt[event] = input.at;
      for (let left = 2 * input.next(); left; left--)
         input.next();
   }

   /* Decoded when it is first needed, since every event may have a name of its own. */
   text(number) {
      if (this.texts[number] === null) {
         const input = new Varints(this.bytes, this.textsAt[number]), size = input.next();
         this.texts[number] = this.decoder.decode(this.bytes.subarray(input.at, input.at + size));
      }
      return this.texts[number];
   }

   laneOf(event) {
      return this.lanes[this.lane[event]];
   }

   lengthOf(event) {
      return this.end[event] - this.start[event];
   }

   nameOf(event) {
      const name = this.text(this.name[event]);
      return this.laneOf(event).type === "frames" ? `${name} ${this.id[event]}` : name;
   }

   /* A map of its extra data. */
   fieldsOf(event) {
      const input = new Varints(this.bytes, this.fieldsAt[event]);

      return new Map(Array.from({length: input.next()}, () => {
         const key = input.next(), value = input.next();
         return [this.text(key >>> 1), key & 1 ? value : this.text(value)];
      }));
   }

   /* Those that pass the test, on the lanes that pass theirs. */
   select(takesLane, takesEvent) {
      const lanes = Uint8Array.from(this.lanes, takesLane), found = [];

      for (let event = 0; event < this.count; event++) {
         if (lanes[this.lane[event]] && takesEvent(event))
            found.push(event);
      }
      return found;
   }
}
