/* SPDX-License-Identifier: MIT */

/*
 * A timeline's elements, its state, and the moves that keys, pointer and links make on it.
 * `selected` is an event, and `place` a marked time with a title and perhaps a pid. Either may be
 * null.
 */

const LEAST_VISITED_PIXELS = 8;

class Timeline {
   /* `extent` has the attributes that lanes.c wrote. `map` is the plot above, if there is work. */
   constructor(section, events, extent, map) {
      const until = extent.until.split(" ").map((time, type) => [LANE_TYPES[type], Number(time)]);

      Object.assign(this, {section, events, map, selected: null, place: null, arrows: []});
      this.end = Number(extent.end);
      this.until = Object.fromEntries(until);
      this.tracks = new Tracks(events);
      this.view = new View(Number(extent.start), this.end, () => this.repaint());

      this.addToolbar();
      this.addCanvas();
      this.details = new Details(this, section);
      this.addHelp();
      preparePointer(this);
      if (map) {
         this.window = add(map.figure, "div", {class: "window"});
         this.funnel = add(map.figure, "div", {class: "funnel"});
         prepareMapPointer(this);
      }

      this.scroller.addEventListener("scroll", () => this.repaint());
      new ResizeObserver(() => this.repaint()).observe(this.canvas);
      matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.repaint());
      this.details.update();
      this.paint();
   }

   addToolbar() {
      const toolbar = add(this.section, "div", {class: "toolbar"});

      this.search = new Search(this, toolbar);
      this.range = add(toolbar, "span", {class: "range"});
      addButton(toolbar, "−", () => this.zoom(ZOOM_STEP), "zoom out");
      addButton(toolbar, "+", () => this.zoom(1 / ZOOM_STEP), "zoom in");
      addButton(toolbar, "all", () => this.view.showAll(), "show all");
      this.section.querySelector("h2").after(toolbar);
   }

   /* The canvas is only as tall as what is in sight, and stays put while its sheet scrolls. */
   addCanvas() {
      this.scroller = add(add(this.section, "div", {class: "stage"}), "div", {
         class: "tracks", tabindex: 0, role: "application",
         "aria-label": "timeline; the arrow keys select, and the other keys are listed below",
      });
      const sheet = add(this.scroller, "div");

      sheet.style.height = `${RULER_HEIGHT + this.tracks.height}px`;
      this.canvas = add(sheet, "canvas");
      this.context = this.canvas.getContext("2d");
   }

   addHelp() {
      const help = add(this.section, "p", {class: "help"});

      for (const activity of ["submitting", "waiting", "compiling"])
         add(help, "span", {class: "keyed", style: `--colour:var(--${activity})`}, activity);
      add(help, "span", {}, "drag to pan, Ctrl+wheel to zoom");
      prepareKeys(this, add(this.section, "p", {class: "help"}));
   }

   /* Painting */

   /* Many changes between two frames of the screen cost one painting. */
   repaint() {
      this.request ||= requestAnimationFrame(() => this.paint());
   }

   paint() {
      const {view} = this, digits = 3 + Math.ceil(Math.log10(view.high / view.span));

      this.request = 0;
      view.resize(this.canvas.clientWidth);
      this.palette = new Palette(this.context, this.events, this.map?.series ?? []);
      new Painter(this).paint();

      this.range.textContent = `${label(view.span, "ns")} from ${label(view.low, "ns", digits)}`;
      if (this.map)
         this.placeWindow();
   }

   /* The funnel keeps the ruler from being read as the map's axis. */
   placeWindow() {
      const {view, map} = this, [left, right] = [view.low, view.high].map(map.toX);

      this.window.hidden = this.funnel.hidden = view.span === view.end - view.start;
      Object.assign(this.window.style, {
         left: `${left}px`, width: `${right - left}px`, height: `${MAP_LAYOUT.height}px`,
      });
      this.funnel.style.clipPath =
         `polygon(${left}px 0, ${right}px 0, ${view.right}px 100%, ${view.left}px 100%)`;
   }

   /* Moves */

   focus() {
      this.scroller.focus({preventScroll: true});
   }

   select(event, place = null) {
      Object.assign(this, {selected: event, place});
      this.arrows = event === null ? [] : arrowsOf(this.events, event);
      this.details.update();
      this.repaint();
   }

   mark(place) {
      this.select(null, place);
   }

   scrollTo(row) {
      const {scroller} = this, most = row.top - HEIGHT.heading;
      const least = row.top + row.height + HEIGHT.gap + RULER_HEIGHT - scroller.clientHeight;

      scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, least), most);
   }

   /* Selects it, and brings it into sight at the same scale. */
   stepTo(event, place = null) {
      this.select(event, place);
      this.view.reveal(this.events.start[event], this.events.end[event]);
      this.scrollTo(this.tracks.rowOf(event));
   }

   /* The same, but changes the scale if it would be too small or too large to make out. */
   visit(event) {
      const {view} = this, length = this.events.lengthOf(event);

      this.stepTo(event);
      if (length < LEAST_VISITED_PIXELS * view.nsPerPixel || length > view.span)
         this.fit();
      this.section.scrollIntoView({block: "nearest"});
   }

   /* The selected or marked time, as [start, end]; or null. */
   get chosenTime() {
      const {events, selected, place} = this;
      return selected !== null ? [events.start[selected], events.end[selected]]
                               : place && [place.start, place.end];
   }

   /* The middle of as much of that time as is in sight, or else of the view. */
   get pivot() {
      const {low, high} = this.view, [start, end] = this.chosenTime ?? [low, high];
      const isInSight = end >= low && start <= high;
      return isInSight ? (Math.max(start, low) + Math.min(end, high)) / 2 : (low + high) / 2;
   }

   fit() {
      if (this.chosenTime)
         this.view.frame(...this.chosenTime);
   }

   zoom(factor) {
      this.view.zoom(factor, this.pivot);
   }

   stepAlong(direction) {
      if (this.selected === null) {
         this.stepAcross(1);
         return;
      }

      const row = this.tracks.rowOf(this.selected), index = row.indexOf(this.selected);
      this.stepTo(index < 0 ? row.nearest(this.pivot)
                            : row.members[index + direction] ?? this.selected);
   }

   /* To the next row that has something in sight, or else to the next at all. */
   stepAcross(direction) {
      const {tracks, view, pivot, selected} = this;
      const at = selected === null ? -1 : tracks.rows.indexOf(tracks.rowOf(selected));
      const rows = direction > 0 || at < 0 ? tracks.rows.slice(at + 1)
                                           : tracks.rows.slice(0, at).reverse();
      const row = rows.find(other => other.firstEndingFrom(view.low) <
                                     other.firstStartingFrom(view.high)) ?? rows[0];
      if (row)
         this.stepTo(row.nearest(pivot));
   }

   /* Shows both ends. */
   followArrow() {
      const {events, view} = this, [call, slice] = this.arrows[0] ?? [];
      if (call === undefined)
         return;

      const [low, high] = [events.start[call], events.start[slice]].sort((a, b) => a - b);
      if (low < view.low || high > view.high)
         view.frame(low, high);
      this.stepTo(this.selected === call ? slice : call);
   }

   /* From a link. `event` is the one that fills the place, or undefined. */
   goTo(link, place, event) {
      this.link = link;
      this.search.clear();
      this.view.frame(place.start, place.end);
      if (event === undefined) {
         this.mark(place);
         this.scroller.scrollTop =
            this.tracks.list.find(track => track.pid === place.pid)?.top ?? this.scroller.scrollTop;
      } else {
         this.stepTo(event, place);
      }
      this.section.scrollIntoView({block: "nearest"});
      this.focus();
   }

   /* Also returns to the link that led here. */
   dismiss() {
      this.search.clear();
      this.select(null);
      this.link?.focus();
      this.link = null;
   }
}
