/* SPDX-License-Identifier: MIT */

/* Links from the tables and the alarm to their places in the timeline. */

/* The event that fills the place. Work and its command buffer may both, so the row decides. */
function findEventOf(events, row, {start, end, pid}) {
   const texts = [...row.cells].map(cell => cell.textContent.trim());
   const rank = event => 2 * texts.includes(events.nameOf(event)) +
                         texts.includes(events.laneOf(event).kind);

   return events.select(lane => lane.pid === (pid ?? lane.pid),
                        event => events.start[event] === start && events.end[event] === end)
      .sort((a, b) => rank(b) - rank(a))[0];
}

/* After a sentence. */
function addShowButton(paragraph) {
   const label = `show in the timeline: ${paragraph.textContent}`;

   paragraph.append(" ");
   return add(paragraph, "button", {class: "link", "aria-label": label}, "show it");
}

function makeButtonOf(cell) {
   const text = cell.textContent;

   cell.replaceChildren();
   return add(cell, "button", {class: "link", title: "show it in the timeline"}, text);
}

/* The button is for the keyboard. A click anywhere in the row will do. */
function linkRow(row, go) {
   const prose = row.querySelector("p");
   const link = prose ? addShowButton(prose) : makeButtonOf(row.cells[0]);

   row.classList.add("linked");
   row.addEventListener("click", event => {
      if (event.target === link || getSelection().isCollapsed)
         go(link);
   });
}

function placeOf(row) {
   const start = Number(row.dataset.start), end = start + Number(row.dataset.duration);
   const title = (row.querySelector("p") ?? row.closest("section").querySelector("h2")).textContent;

   return {start, end, title, pid: row.dataset.pid && Number(row.dataset.pid)};
}

function linkPlace(timeline, row) {
   const place = placeOf(row);
   linkRow(row, link => timeline.goTo(link, place, findEventOf(timeline.events, row, place)));
}

/* Stuck work has no place in its table, so it is found by what the row says of it. */
function linkStuckWork(timeline, article) {
   const {events} = timeline, stuck = events.select(lane => lane.kind === "stuck", () => true);
   const stateOf = event => events.fieldsOf(event).get("state");
   const goTo = (link, event) =>
      timeline.goTo(link, {start: events.start[event], end: events.end[event]}, event);

   const unlinked = new Set(stuck);
   for (const row of article.querySelectorAll("[data-key=unfinished] tbody tr:not(.linked)")) {
      const texts = new Set([...row.cells].map(cell => cell.textContent));
      const match = [...unlinked].find(event => [
         events.nameOf(event), events.laneOf(event).trackName, stateOf(event),
         events.fieldsOf(event).get("labels") ?? stateOf(event),
      ].every(text => texts.has(String(text))));

      if (unlinked.delete(match))
         linkRow(row, link => goTo(link, match));
   }

   /* As in the alarm, what runs is the cause of what waits, and the oldest the likeliest. */
   const isQueued = event => stateOf(event) === "queued";
   const [cause] = stuck.sort((a, b) => isQueued(a) - isQueued(b) ||
                                        events.start[a] - events.start[b]);
   const alarm = article.querySelector(".alarm");
   if (alarm && cause !== undefined) {
      addShowButton(alarm).addEventListener("click", click => goTo(click.target, cause));
      timeline.stepTo(cause);
   }
}

function prepareLinks(timeline, article) {
   article.querySelectorAll("tr[data-start]").forEach(row => linkPlace(timeline, row));
   linkStuckWork(timeline, article);

   /* The report of one frame opens there. */
   const frame = article.querySelector("[data-key=frame_span] tr[data-start]");
   if (frame) {
      const place = placeOf(frame);
      timeline.view.frame(place.start, place.end);
      timeline.mark(place);
   }
}
