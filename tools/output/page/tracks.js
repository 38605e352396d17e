/* SPDX-License-Identifier: MIT */

/*
 * Arranges events. A track has bands, such as its labels and its work. A band has as many rows as
 * it takes for no two events of a row to overlap, so a row is in order of both start and end.
 */

const HEIGHT = {heading: 18, gap: 3, frames: 66, thread: 19, queue: 19, counter: 30};
const MAX_ROWS = 32;

/* A queue's bands from the top, and the kinds of lane that are not plain work. */
const QUEUE_BANDS = ["buffers", "labels", "work", "draws", "stuck"];
const BAND_OF_KIND = {"command buffer": "buffers", label: "labels", draw: "draws", stuck: "stuck"};

/* The others are many, and have short names that fit beside them. */
const hasHeading = track => track.type === "queue" || track.type === "frames";

/* The first index from `low` that passes the test. All later ones must pass it too. */
function bisect(low, high, passes) {
   while (low < high) {
      const middle = (low + high) >>> 1;
      if (passes(middle))
         high = middle;
      else
         low = middle + 1;
   }
   return low;
}

class Row {
   constructor(events, band) {
      Object.assign(this, {events, band, track: band.track, members: []});
   }

   /* After the last member. */
   measure(top) {
      const {events, members} = this, busyBefore = new Float64Array(members.length + 1);

      for (let i = 0; i < members.length; i++)
         busyBefore[i + 1] = busyBefore[i] + events.lengthOf(members[i]);
      Object.assign(this, {top, height: HEIGHT[this.track.type], busyBefore});
   }

   firstEndingFrom(time) {
      return bisect(0, this.members.length, i => this.events.end[this.members[i]] >= time);
   }

   firstStartingFrom(time) {
      return bisect(0, this.members.length, i => this.events.start[this.members[i]] >= time);
   }

   /* Members `first` to before `end` are those that touch the time. */
   busyWithin(from, to, first, end) {
      return this.busyBefore[end] - this.busyBefore[first] -
         Math.max(0, from - this.events.start[this.members[first]]) -
         Math.max(0, this.events.end[this.members[end - 1]] - to);
   }

   /* -1 if it is not a member. */
   indexOf(event) {
      const {members, events: {start}} = this;

      for (let i = this.firstStartingFrom(start[event]); start[members[i]] === start[event]; i++) {
         if (members[i] === event)
            return i;
      }
      return -1;
   }

   distance(event, time) {
      return Math.max(0, this.events.start[event] - time, time - this.events.end[event]);
   }

   nearest(time) {
      const index = this.firstEndingFrom(time);
      const before = this.members[index - 1], after = this.members[index];

      if (before === undefined || after === undefined)
         return before ?? after;
      return this.distance(before, time) < this.distance(after, time) ? before : after;
   }

   /* What the pointer means at this time, or null. A counter's value holds until the next. */
   pick(time, reach) {
      if (this.track.type === "counter")
         return this.members[this.firstStartingFrom(time + reach) - 1] ?? null;

      const event = this.nearest(time);
      return this.distance(event, time) <= reach ? event : null;
   }
}

function fillRows(events, band) {
   const {start, end} = events, rowEnds = [];

   /* Of two that start together the outer goes above, but a mere moment needs no row of its own. */
   band.members.sort((a, b) => start[a] - start[b] ||
                               (end[a] > start[a]) - (end[b] > start[b]) || end[b] - end[a]);

   for (let i = 0; i < band.members.length; i++) {
      const event = band.members[i];
      let row = 0;
      while (row < rowEnds.length && rowEnds[row] > start[event])
         row++;

      if (row === MAX_ROWS) {
         band.track.undrawn++;
      } else {
         (band.rows[row] ??= new Row(events, band)).members.push(event);
         rowEnds[row] = end[event];
      }
   }
   band.members = null;
}

/* Gives each lane its band. */
function gatherTracks(lanes) {
   const tracks = [];

   for (const lane of lanes) {
      const {type, process, pid, processName, trackName: name} = lane;
      const track = tracks[lane.trackNumber] ??=
         {type, process, pid, processName, name, kind: lane.kind, bands: [], undrawn: 0};
      const title = type === "queue" ? BAND_OF_KIND[lane.kind] ?? "work" : "";

      lane.band = track.bands[Math.max(0, QUEUE_BANDS.indexOf(title))] ??=
         {title, track, members: [], rows: []};
   }

   const collator = new Intl.Collator("en", {numeric: true});
   const threadId = track => track.type === "thread" ? Number(track.name.split(" ").at(-1)) : 0;
   return tracks.sort((a, b) => a.process - b.process ||
                                LANE_TYPES.indexOf(a.type) - LANE_TYPES.indexOf(b.type) ||
                                threadId(a) - threadId(b) || collator.compare(a.name, b.name));
}

class Tracks {
   constructor(events) {
      Object.assign(this, {events, list: gatherTracks(events.lanes), rows: [], height: 0});
      const hasProcesses = this.list.some(track => track.process !== this.list[0].process);

      for (let event = 0; event < events.count; event++)
         events.laneOf(event).band.members.push(event);

      this.list.forEach((track, index) => {
         track.opensProcess = hasProcesses && track.process !== this.list[index - 1]?.process;
         track.top = this.height;
         this.height += HEIGHT.gap + HEIGHT.heading * (track.opensProcess + hasHeading(track));
         track.rowsTop = this.height;
         track.bands.forEach(band => this.stack(band));
         track.bottom = this.height += HEIGHT.gap - 1;
      });
   }

   stack(band) {
      fillRows(this.events, band);
      for (const row of band.rows) {
         row.measure(this.height);
         this.height += row.height;
         this.rows.push(row);
      }
   }

   rowAt(y) {
      const row = this.rows[bisect(0, this.rows.length, i => this.rows[i].top > y) - 1];
      return row && y < row.top + row.height ? row : null;
   }

   /* One that found no room is shown over the last row of its band, while it is selected. */
   rowOf(event) {
      const rows = this.events.laneOf(event).band.rows;
      return rows.find(row => row.indexOf(event) >= 0) ?? rows.at(-1);
   }
}
