/* SPDX-License-Identifier: MIT */

/* Which call caused which work. A call has a range of ids, and a slice an id and a submission. */

function selectInProcess(events, event, type, takesEvent) {
   const {process} = events.laneOf(event);
   return events.select(lane => lane.type === type && lane.process === process, takesEvent);
}

function causes({id, group}, call, slice) {
   return id[slice] >= id[call] && id[slice] < id[call] + group[call];
}

/* A Vulkan submit names only its command buffers, so what is in those goes by its submission. */
function findCause(events, slice) {
   const {id, group} = events;
   const ids = group[slice]
      ? selectInProcess(events, slice, "queue", other => group[other] === group[slice])
      : [slice];

   ids.sort((a, b) => id[a] - id[b]);
   const causesOne = call => group[call] &&
      causes(events, call, ids[bisect(0, ids.length, i => id[ids[i]] >= id[call])]);
   return selectInProcess(events, slice, "thread", causesOne)[0];
}

/* The arrows from or to an event, each as [call, slice], the earliest first. */
function arrowsOf(events, event) {
   const {type} = events.laneOf(event);

   if (type === "thread") {
      return selectInProcess(events, event, "queue", slice => causes(events, event, slice))
         .sort((a, b) => events.start[a] - events.start[b]).map(slice => [event, slice]);
   }

   const call = type === "queue" ? findCause(events, event) : undefined;
   return call === undefined ? [] : [[call, event]];
}
