/* SPDX-License-Identifier: MIT */

/* Finds events by a part of their name, in any case, and a frame by "frame" and its number. */

class Search {
   constructor(timeline, parent) {
      Object.assign(this, {timeline, events: timeline.events, hits: [], isHit: null});

      this.box = add(parent, "input", {type: "search", placeholder: "search names",
                                       "aria-label": "search the timeline"});
      addButton(parent, "‹", () => this.step(-1), "previous match");
      addButton(parent, "›", () => this.step(1), "next match");
      this.status = add(parent, "output", {class: "matches"});

      this.box.addEventListener("input", () => this.find());
      this.box.addEventListener("keydown", event => {
         if (event.key === "Enter")
            this.step(event.shiftKey ? -1 : 1);
         else if (event.key === "Escape")
            timeline.focus();
         else
            return;
         event.preventDefault();
      });
   }

   get isActive() {
      return this.isHit !== null;
   }

   /* A count must not pass for that of the whole run. */
   get scope() {
      const {until, end} = this.timeline;
      return Object.values(until).some(time => time < end) ? " in this page" : "";
   }

   dims(event) {
      return this.isHit !== null && !this.isHit[event];
   }

   clear() {
      this.box.value = "";
      this.find();
   }

   match(wanted) {
      const {events} = this, frame = Number(/^frame (\d+)$/.exec(wanted)?.[1]), verdicts = [];

      return events.select(lane => lane.type !== "counter", event => {
         const name = events.name[event];
         return (verdicts[name] ??= events.text(name).toLowerCase().includes(wanted)) ||
            (events.id[event] === frame && events.laneOf(event).type === "frames");
      });
   }

   find() {
      const wanted = this.box.value.toLowerCase();

      this.hits = wanted ? this.match(wanted) : [];
      this.isSorted = false;
      this.isHit = wanted ? new Uint8Array(this.events.count) : null;
      for (const event of this.hits)
         this.isHit[event] = 1;
      this.status.value = wanted ? `${counted(this.hits.length)} found${this.scope}` : "";
      this.timeline.repaint();
   }

   /* From the selection, or else from the left edge; and round again at the end. */
   step(direction) {
      const {hits, timeline, events: {start}} = this, {selected} = timeline;
      const compare = (a, b) => start[a] - start[b] || a - b;
      if (!hits.length)
         return;

      /* Typing need not wait for this. */
      if (!this.isSorted)
         hits.sort(compare);
      this.isSorted = true;

      const from = bisect(0, hits.length, i =>
         selected === null ? start[hits[i]] >= timeline.view.low : compare(hits[i], selected) >= 0);
      const next = direction < 0 ? from - 1 : from + (hits[from] === selected);
      const index = (next + hits.length) % hits.length;

      this.status.value = `${counted(index + 1)} of ${counted(hits.length)}${this.scope}`;
      timeline.visit(hits[index]);
   }
}
