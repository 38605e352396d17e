/* SPDX-License-Identifier: MIT */

/* Paints the timeline's canvas: the ruler, the tracks that are in sight, and the selection. */

const RULER_HEIGHT = 22;
const TRACK_TAGS = {frames: "Frames", thread: "CPU", queue: "GPU", counter: ""};
const FONTS = {
   plain: "11px system-ui, sans-serif",
   tag: "600 11px system-ui, sans-serif",
   process: "600 13px system-ui, sans-serif",
};

class Painter {
   constructor(timeline) {
      const {context, events, view, palette, tracks} = timeline;
      Object.assign(this, {timeline, context, events, view, palette, tracks});
   }

   paint() {
      const {context, view, timeline: {canvas, scroller}} = this;
      const {clientWidth: width, clientHeight: height} = canvas, top = scroller.scrollTop;
      const isInSight = (from, to) => to > top && from < top + height;

      canvas.width = Math.round(width * devicePixelRatio);
      canvas.height = Math.round(height * devicePixelRatio);
      context.scale(devicePixelRatio, devicePixelRatio);
      context.font = FONTS.plain;
      this.paintRuler(height);

      this.clip(0, RULER_HEIGHT, width, height);
      context.translate(0, RULER_HEIGHT - top);
      const tracks = this.tracks.list.filter(track => isInSight(track.top, track.bottom));
      const rows = this.tracks.rows.filter(row => isInSight(row.top, row.top + row.height));
      tracks.forEach(track => this.paintHeading(track));
      rows.forEach(row => this.paintAxis(row));

      this.clip(view.left, top, view.right - view.left, height);
      this.paintPlace(top, height);
      context.font = `11px ${this.palette.get("--mono")}`;
      rows.forEach(row => new RowPainter(this.timeline, row).paint());
      tracks.forEach(track => this.paintLeftOut(track));
      this.paintSelection();
   }

   clip(...rectangle) {
      this.context.beginPath();
      this.context.rect(...rectangle);
      this.context.clip();
   }

   fill(colour, ...rectangle) {
      this.context.fillStyle = this.palette.get(colour);
      this.context.fillRect(...rectangle);
   }

   /* Returns where it ends, if it is aligned to the left. The style lasts only for this text. */
   write(text, x, y, colour, {align = "left", font = FONTS.plain} = {}) {
      const {context} = this;

      Object.assign(context, {font, textAlign: align, fillStyle: this.palette.get(colour)});
      context.fillText(text, x, y);
      const end = x + context.measureText(text).width;
      Object.assign(context, {font: FONTS.plain, textAlign: "left"});
      return end;
   }

   paintRuler(height) {
      const {view} = this, count = Math.max(2, Math.floor((view.right - view.left) / 120));

      for (const time of ticks(view.low, view.high, count)) {
         const x = Math.floor(view.toX(time)), text = exactTime(time);
         const isAtEdge = x + this.context.measureText(text).width / 2 > view.right;

         this.fill("--rule", x, RULER_HEIGHT - 5, 1, height);
         this.write(text, x, RULER_HEIGHT - 9, "--faint", {align: isAtEdge ? "right" : "center"});
      }
   }

   paintHeading(track) {
      const {left, right} = this.view, tag = TRACK_TAGS[track.type];
      const y = hasHeading(track) ? track.rowsTop - 6 : track.rowsTop + 13;

      this.fill(track.opensProcess ? "--faint" : "--rule", 0, track.top, right, 1);
      if (track.opensProcess) {
         this.write(track.processName || "No process", 0, track.top + 16, "--text",
                    {font: FONTS.process});
      }

      const x = this.write(tag && `${tag} `, 0, y, "--text", {font: FONTS.tag});
      const name = hasHeading(track) ? track.name : shorten(this.context, track.name, left - x - 8);
      const end = this.write(name, x, y, "--text");
      if (track.undrawn) {
         this.write(`${counted(track.undrawn)} more overlap these; search finds them`, end + 12, y,
                    "--warn");
      }
   }

   paintAxis(row) {
      const {left, right} = this.view, scale = scaleOf(row), align = "right";
      const drop = hasHeading(row.track) ? 4 : 26; /* below a name that stands beside it */

      if (row === row.band.rows[0])
         this.write(row.band.title, left - 6, row.top + 13, "--faint", {align});
      for (const value of scale?.marks ?? []) {
         const y = Math.round(row.top + row.height - 1 - scale.heightOf(value));
         this.fill("--rule", left, y, right - left, 1);
         this.write(scale.prefix + label(value, scale.unit), left - 6, y + drop, "--faint",
                    {align});
      }
   }

   /* An empty track would say that nothing ran. */
   paintLeftOut(track) {
      const {view} = this, until = this.timeline.until[track.type];
      const x = Math.max(view.toNearX(until), view.left), top = track.rowsTop;
      const stuck = track.bands[QUEUE_BANDS.indexOf("stuck")]?.rows[0];
      if (until >= this.timeline.end || x >= view.right)
         return;

      this.fill("--veil", x, top, view.right - x, (stuck?.top ?? track.bottom - HEIGHT.gap) - top);
      this.write(`not in this page: use --from ${asFlag(view.fromX(x))}`, x + 6, top + 13,
                 "--warn");
   }

   paintPlace(top, height) {
      const {place} = this.timeline;
      if (!place)
         return;

      const [from, to] = [place.start, place.end].map(time => Math.round(this.view.toNearX(time)));
      this.fill("--shade", from, top, to - from, height);
      this.fill("--accent", from - 1, top, 1, height);
      this.fill("--accent", to, top, 1, height);
   }

   /* As [x, y, width, height]. */
   rectangleOf(event) {
      const {events, view} = this, row = this.tracks.rowOf(event);
      const x = view.toNearX(events.start[event]), width = view.toNearX(events.end[event]) - x;
      const height = row.track.type === "frames" ? scaleOf(row).heightOf(events.lengthOf(event))
                                                 : row.height - 1;
      return [x, row.top + row.height - 1 - height, Math.max(width, 1), height];
   }

   /* A rim in the colour of the ground keeps it visible on any slice. */
   stroke(path, width) {
      for (const [colour, lineWidth] of [["--card", width + 1.5], ["--text", width]]) {
         Object.assign(this.context, {strokeStyle: this.palette.get(colour), lineWidth});
         this.context.stroke(path);
      }
   }

   paintArrow(call, slice) {
      const [x0, top, , height] = this.rectangleOf(call), [x1, y1] = this.rectangleOf(slice);
      const y0 = top + height, bend = (y1 - y0) * 0.7;

      this.stroke(new Path2D(`M${x0} ${y0}C${x0} ${y0 + bend} ${x1} ${y1 - bend} ${x1} ${y1 - 1}` +
                             "m-4 -6l4 6l4 -6"), 1.5);
   }

   paintSelection() {
      const {selected, arrows} = this.timeline;

      for (const event of selected === null ? [] : new Set([...arrows.flat(), selected])) {
         const outline = new Path2D();
         const [x, y, width, height] = this.rectangleOf(event);
         outline.rect(x - 2, y - 1, width + 4, height + 2);
         this.stroke(outline, event === selected ? 2 : 1);
      }
      arrows.forEach(arrow => this.paintArrow(...arrow));
   }
}
