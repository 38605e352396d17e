/* SPDX-License-Identifier: MIT */

/* The part of the trace's time that is on the screen. */

const LEAST_SPAN_NS = 20;

class View {
   constructor(start, end, changed) {
      Object.assign(this, {start, end: Math.max(end, start + LEAST_SPAN_NS), changed});
      Object.assign(this, {low: this.start, high: this.end, left: MAP_LAYOUT.left, right: 0});
   }

   get span() {
      return this.high - this.low;
   }

   get nsPerPixel() {
      return this.span / (this.right - this.left);
   }

   resize(width) {
      this.right = Math.max(width - MAP_LAYOUT.right, this.left + 1);
   }

   toX(time) {
      return this.left + (time - this.low) / this.nsPerPixel;
   }

   /* The same, but never far off the screen, where a canvas loses its precision. */
   toNearX(time) {
      return Math.min(Math.max(this.toX(time), this.left - 40), this.right + 40);
   }

   fromX(x) {
      return this.low + (x - this.left) * this.nsPerPixel;
   }

   limit(span) {
      return Math.min(Math.max(span, LEAST_SPAN_NS), this.end - this.start);
   }

   show(low, high) {
      const span = this.limit(high - low);

      this.low = Math.max(Math.min((low + high - span) / 2, this.end - span), this.start);
      this.high = this.low + span;
      this.changed();
   }

   showAll() {
      this.show(this.start, this.end);
   }

   /* Shows the time with something of what is around it. */
   frame(low, high) {
      const margin = (high - low) / 2 || 50000;
      this.show(low - margin, high + margin);
   }

   /* Moves only if none of the time is in sight. */
   reveal(low, high) {
      if (high < this.low || low > this.high)
         this.centre(low + Math.min(high - low, this.span / 2) / 2);
   }

   centre(time) {
      this.show(time - this.span / 2, time + this.span / 2);
   }

   pan(ns) {
      this.show(this.low + ns, this.high + ns);
   }

   /* A factor above 1 shows more. The time `fixed` keeps its place. */
   zoom(factor, fixed) {
      const span = this.limit(this.span * factor);
      const low = fixed - (fixed - this.low) * span / this.span;
      this.show(low, low + span);
   }
}
