/* SPDX-License-Identifier: MIT */

/* Draws the plots, whose points are in the page. */

/* The timeline has the sides of its map, and stands in for that one's axis. */
const PLOT_LAYOUT = {left: 64, right: 12, top: 8, height: 130, axis: 22};
const MAP_LAYOUT = {left: 180, right: 4, top: 6, height: 48, axis: 16};
const COLOURS = 8;

const greatest = (values, least) => values.reduce((a, b) => Math.max(a, b), least);

class Plot {
   constructor(figure) {
      Object.assign(this, figure.dataset, {figure});
      this.series = [...figure.querySelectorAll("li")].map((item, index) => {
         const points = item.dataset.points.trim().split(" ").map(p => p.split(",").map(Number));
         const swatch = `--c${item.textContent === "others" ? COLOURS - 1 : index % COLOURS}`;
         const colour = `var(${swatch})`;

         item.style.setProperty("--colour", colour);
         return {name: item.textContent, swatch, colour, points};
      });

      const first = this.series[0].points;
      const xs = this.series.flatMap(series => series.points.map(point => point[0]));
      this.step = this.style !== "lines" && first.length > 1 ? first[1][0] - first[0][0] : 0;
      this.low = -greatest(xs.map(x => -x), -Infinity);
      this.high = greatest(xs, -Infinity) + this.step;

      this.layout = figure.closest(".timeline") ? MAP_LAYOUT : PLOT_LAYOUT;
      this.svg = add(figure, "svg", {role: "img", "aria-label": this.yTitle});
      add(figure, "span", {class: "aside"}, this.yTitle);
      this.tip = add(figure, "div", {class: "tip", hidden: ""});
   }

   draw(low, high) {
      const {left, right, top, height, axis} = this.layout;
      const width = this.figure.clientWidth, inner = width - left - right;

      this.bottom = top + height;
      this.toX = x => left + inner * (x - low) / (high - low);
      this.fromX = x => low + (high - low) * (x - left) / inner;
      this.svg.replaceChildren();
      this.svg.setAttribute("height", this.bottom + axis);

      if (this.layout === PLOT_LAYOUT)
         this.drawAxis(ticks(low, high, Math.max(2, Math.round(inner / 110))), width);
      this.drawCurves(width);
      this.cursor = add(this.svg, "line", {class: "cursor", y1: top, y2: top});
   }

   drawAxis(values, width) {
      const y = this.bottom + 16;

      for (const value of values) {
         const x = this.toX(value), anchor = x > width - 30 ? "end" : "middle";
         add(this.svg, "line", {class: "grid", x1: x, x2: x, y1: this.layout.top, y2: y - 12});
         add(this.svg, "text", {x, y, "text-anchor": anchor}, label(value, this.xType, 7));
      }
      add(this.svg, "text", {x: 0, y}, this.xType === "ns" ? "" : this.xTitle);
   }

   /* The outline of steps with these heights, closed along `base`. */
   fillSteps(series, heights, toY, base) {
      const corners = series.points.map(
         ([x], i) => `V${toY(heights[i]).toFixed(1)}H${this.toX(x + this.step).toFixed(1)}`);
      const d = `M${this.toX(series.points[0][0])} ${base}${corners.join("")}V${base}Z`;
      add(this.svg, "path", {d, style: `fill:${series.colour}`});
   }

   drawCurves(width) {
      const {left, right, height} = this.layout;
      let below = [];
      const heights = this.series.map(series => {
         const own = series.points.map(([, y], i) => y + (below[i] ?? 0));
         return this.style === "stacked" ? (below = own) : own;
      });

      const most = greatest(heights.flat(), 0) || 1, lines = Math.round(height / 32);
      const step = tickStep(most, lines), top = Math.ceil(most / step - 0.01) * step;
      const toY = y => this.bottom - height * y / top;

      for (const value of ticks(0, top, lines)) {
         const y = toY(value);
         add(this.svg, "line", {class: "grid", x1: left, x2: width - right, y1: y, y2: y});
         add(this.svg, "text", {x: left - 6, y: y + 4, "text-anchor": "end"},
             label(value, this.yType));
      }

      for (let i = this.series.length - 1; i >= 0; i--) {
         const series = this.series[i];
         if (this.style === "stacked") {
            this.fillSteps(series, heights[i], toY, this.bottom);
            continue;
         }

         const corners = series.points.map(
            ([x, y]) => `${this.toX(x).toFixed(1)} ${toY(y).toFixed(1)}`);
         add(this.svg, "path", {
            d: `M${corners.join("L")}h0`,
            style: `fill:none;stroke:${series.colour};stroke-linejoin:round;stroke-linecap:round;` +
                   `stroke-width:${corners.length > 1 ? 1.5 : 6}`,
         });
      }
   }

   /* Marks this x, or nothing for null. */
   mark(x, withTip) {
      const at = x === null ? 0 : this.toX(x);

      this.cursor.setAttribute("x1", at);
      this.cursor.setAttribute("x2", at);
      this.cursor.setAttribute("y2", x === null ? this.layout.top : this.bottom);
      this.tip.hidden = !withTip;
      if (!withTip)
         return;

      this.tip.replaceChildren();
      add(this.tip, "div", {}, `${this.xTitle} ${label(x, this.xType, 5)}`);
      for (const {name, colour, points} of this.series) {
         const [, y] = points.find(point => point[0] + this.step >= x) ?? points.at(-1);
         if (y || this.style === "lines")
            add(this.tip, "div", {class: "keyed", style: `--colour:${colour}`},
                `${label(y, this.yType)} ${name}`);
      }
      placeTip(this.tip, at, this.figure.clientWidth);
   }
}

/* A file's plots over one quantity share their axis and their cursor. */
function preparePlots(article) {
   const plots = [...article.querySelectorAll("figure:has(li)")].map(figure => new Plot(figure));

   for (const plot of plots) {
      const peers = plots.filter(peer => peer.xType === plot.xType && peer.xTitle === plot.xTitle);
      const low = Math.min(...peers.map(peer => peer.low));
      const high = Math.max(...peers.map(peer => peer.high), low + Math.max(1, low * 1e-9));
      const mark = x => peers.forEach(peer => peer.mark(x, x !== null && peer === plot));

      plot.draw(low, high);
      window.addEventListener("resize", () => plot.draw(low, high));
      plot.svg.addEventListener("pointerleave", () => mark(null));
      plot.svg.addEventListener("pointermove", event => {
         const x = plot.fromX(event.clientX - plot.svg.getBoundingClientRect().left);
         mark(x >= low && x <= high ? x : null);
      });
   }
   return plots;
}
