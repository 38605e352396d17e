/* SPDX-License-Identifier: MIT */

/* What the pointer does on the timeline and on its map. */

const REACH_PIXELS = 3;

const xWithin = (element, event) => event.clientX - element.getBoundingClientRect().left;

/* `begin` is given the press, and returns what a move does. With hardly a move it is a click. */
function onDrag(element, begin, click) {
   let drag = null;

   element.addEventListener("pointerdown", event => {
      if (event.button === 0) {
         element.setPointerCapture(event.pointerId);
         drag = {x: event.clientX, hasMoved: false, move: begin(event)};
      }
   });
   element.addEventListener("pointermove", event => {
      if (drag && (drag.hasMoved ||= Math.abs(event.clientX - drag.x) > REACH_PIXELS))
         drag.move(event);
   });
   element.addEventListener("pointerup", event => {
      if (drag && !drag.hasMoved)
         click(event);
      drag = null;
   });
   element.addEventListener("pointercancel", () => drag = null);
}

function preparePointer(timeline) {
   const {canvas, scroller, view, events} = timeline;
   const tip = add(scroller.parentNode, "div", {class: "tip", hidden: ""});
   const timeAt = event => view.fromX(xWithin(canvas, event));
   const yWithin = event => event.clientY - canvas.getBoundingClientRect().top;

   const pick = event => {
      const y = yWithin(event) - RULER_HEIGHT, row = timeline.tracks.rowAt(y + scroller.scrollTop);
      return y >= 0 && row && timeAt(event) >= view.low
         ? row.pick(timeAt(event), REACH_PIXELS * view.nsPerPixel) : null;
   };

   onDrag(canvas, press => {
      const held = timeAt(press);
      if (!press.shiftKey && yWithin(press) >= RULER_HEIGHT)
         return event => view.pan(held - timeAt(event));

      return event => {
         const [start, end] = [held, timeAt(event)].map(Math.round).sort((a, b) => a - b);
         timeline.mark({start, end, title: "Marked time"});
      };
   }, event => timeline.select(pick(event)));

   canvas.addEventListener("dblclick", () => timeline.fit());
   canvas.addEventListener("pointerleave", () => tip.hidden = true);
   scroller.addEventListener("keydown", () => tip.hidden = true);
   canvas.addEventListener("pointermove", event => {
      const picked = event.buttons ? null : pick(event);

      tip.hidden = picked === null;
      if (picked !== null) {
         tip.replaceChildren();
         add(tip, "div", {}, `${measureOf(events, picked, 3)}  ${events.nameOf(picked)}`);
         tip.style.top = `${yWithin(event) + 14}px`;
         placeTip(tip, xWithin(canvas, event), canvas.clientWidth);
      }
   });

   /* A plain wheel stays the page's. A pinch comes as one with Ctrl. */
   canvas.addEventListener("wheel", event => {
      const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;

      if (event.ctrlKey || event.metaKey)
         view.zoom(ZOOM_STEP ** (event.deltaY * pixels / 100), timeAt(event));
      else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY))
         view.pan((event.deltaX || event.deltaY) * pixels * view.nsPerPixel);
      else
         return;
      tip.hidden = true;
      event.preventDefault();
   }, {passive: false});
}

function prepareMapPointer(timeline) {
   const {map, view} = timeline, timeAt = event => map.fromX(xWithin(map.svg, event));

   onDrag(map.svg, press => {
      const held = timeAt(press);
      return event => view.show(Math.min(held, timeAt(event)), Math.max(held, timeAt(event)));
   }, event => view.centre(timeAt(event)));
   map.svg.addEventListener("click", () => timeline.focus());
}
