/* SPDX-License-Identifier: MIT */

/* Says in words what is selected in the timeline, or under the pointer. */

const REMARKS = new Map([
   ["approximate", "its length is not its cost"],
   ["unfinished", "it never completed, and stands at its submit"],
   ["untimed", "it has no believable times, and stands at its enqueue"],
]);

function describeField([key, value]) {
   if (REMARKS.has(key))
      return [key, REMARKS.get(key)];
   if (typeof value === "number" && key.endsWith("_ns"))
      return [key.slice(0, -"_ns".length), exactTime(value)];
   if (typeof value === "number" && key === "bytes" && value >= 1024)
      return [key, `${counted(value)} (${label(value, "bytes")})`];
   return [key.replace(/(?<=[a-z])_(?=[a-z])/g, " "), String(value)];
}

/* A counter's value, or else the length. */
function measureOf(events, event, digits) {
   const {type, kind} = events.laneOf(event);
   return type === "counter" ? label(events.id[event], kind, digits)
                             : label(events.lengthOf(event), "ns", digits);
}

/* As pairs of a term and a text. */
function factsOf(events, event) {
   const {type, kind, trackName, processName} = events.laneOf(event);
   const facts = [["start", exactTime(events.start[event])]];

   if (type === "counter")
      facts.push(["value", measureOf(events, event, 6)]);
   else
      facts.push([kind === "stuck" ? "at least" : "length", measureOf(events, event, 15)]);
   facts.push(...[...events.fieldsOf(event)].map(describeField));
   if (type === "queue" && events.group[event])
      facts.push(["submission", String(events.group[event])]);
   if (type !== "counter" && trackName)
      facts.push([type === "frames" ? "of" : type, trackName]);
   if (processName && !trackName.endsWith(`[${processName}]`))
      facts.push(["process", processName]);
   return facts;
}

class Details {
   constructor(timeline, parent) {
      this.timeline = timeline;
      this.panel = add(parent, "div", {class: "details", "aria-live": "polite"});
   }

   addFact(term, text = "") {
      const pair = add(this.list, "div");

      add(pair, "dt", {}, term);
      return add(pair, "dd", {}, text);
   }

   addTitle(name, kind) {
      const title = add(this.panel, "h3");

      add(title, "bdi", {}, name);
      add(title, "span", {class: "kind"}, kind);
      this.list = add(this.panel, "dl");
   }

   addArrow(event, arrows) {
      const {timeline} = this, {events} = timeline, [call, slice] = arrows[0];
      const value = this.addFact(event === call ? "caused" : "caused by");
      const delay = events.start[slice] - events.start[call];

      addButton(value, events.nameOf(event === call ? slice : call), () => {
         timeline.followArrow();
         timeline.focus();
      }).className = "link";
      if (arrows.length > 1)
         value.append(` and ${counted(arrows.length - 1)} more`);
      else if (delay >= 0)
         value.append(`, ${label(delay, "ns")} ${event === call ? "later" : "earlier"}`);
   }

   update() {
      const {events, selected, arrows, place, until, end} = this.timeline;

      this.panel.replaceChildren();
      if (selected !== null) {
         const {type, kind} = events.laneOf(selected);
         this.addTitle(events.nameOf(selected), {frames: "", counter: ""}[type] ?? kind);
         factsOf(events, selected).forEach(fact => this.addFact(...fact));
         if (arrows.length)
            this.addArrow(selected, arrows);
      } else if (place) {
         this.addTitle(place.title, "");
         this.addFact("start", exactTime(place.start));
         this.addFact("length", exactTime(place.end - place.start));
      } else {
         add(this.panel, "p", {class: "more"}, "Nothing is selected.");
      }

      if (place && until.queue < Math.min(place.end, end)) {
         add(this.panel, "p", {class: "remark"},
             `This page has no slices or calls after ${label(until.queue, "ns", 6)}. ` +
             `To see these, make one with --from ${asFlag(place.start)}.`);
      }
   }
}
