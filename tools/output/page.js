/* SPDX-License-Identifier: MIT */

/* Sorts the page's tables and draws its plots. Names only ever pass through textContent. */
"use strict";

const MARGIN = {left: 64, right: 12, top: 8, bottom: 22};
const PLOT_HEIGHT = 130;
const LANE = {label: 15, strip: 16, gap: 3};
const COLOURS = 8;
const SEARCH_FROM_ROWS = 15;

function add(parent, tag, attributes = {}, text = "") {
   const node = tag === "svg" || parent instanceof SVGElement
      ? document.createElementNS("http://www.w3.org/2000/svg", tag)
      : document.createElement(tag);

   for (const [name, value] of Object.entries(attributes))
      node.setAttribute(name, value);
   node.textContent = text;
   return parent.appendChild(node);
}

/* Tables */

function sortBy(table, header) {
   const isText = header.classList.contains("text");
   const current = header.getAttribute("aria-sort");
   const rising = current ? current === "descending" : isText;
   const collator = new Intl.Collator(undefined, {numeric: true});

   const compare = (left, right) => {
      const [a, b] = [left, right].map(row => row.cells[header.cellIndex]);
      const unknown = isText ? 0 : !a.dataset.value - !b.dataset.value;
      const order = isText ? collator.compare(a.textContent, b.textContent)
                           : a.dataset.value - b.dataset.value || 0;
      return unknown || (rising ? order : -order);
   };

   for (const other of header.parentNode.cells)
      other.removeAttribute("aria-sort");
   header.setAttribute("aria-sort", rising ? "ascending" : "descending");
   for (const row of [...table.tBodies[0].rows].sort(compare))
      table.tBodies[0].append(row);
}

function prepareTable(table) {
   const rows = [...table.tBodies[0].rows];
   const headers = [...table.tHead.rows[0].cells];

   for (const header of headers)
      header.querySelector("button")?.addEventListener("click", () => sortBy(table, header));

   const verdict = headers.findIndex(header => header.textContent === "verdict");
   const moods = {REGRESSION: "worse", slower: "worse", faster: "better"};
   for (const row of verdict < 0 ? [] : rows)
      row.className = moods[row.cells[verdict].textContent] ?? "";

   if (rows.length < SEARCH_FROM_ROWS)
      return;
   const search = add(table.closest("section"), "input",
                      {type: "search", placeholder: "filter", "aria-label": "filter the rows"});
   search.addEventListener("input", () => {
      const wanted = search.value.toLowerCase();
      for (const row of rows) {
         row.hidden = ![...row.querySelectorAll(".text")].some(
            cell => cell.textContent.toLowerCase().includes(wanted));
      }
   });
}

/* Plots */

const UNITS = {
   ns: [1000, "ns", "us", "ms", "s"],
   bytes: [1024, "B", "KiB", "MiB", "GiB", "TiB"],
   rate: [1000, "B/s", "kB/s", "MB/s", "GB/s", "TB/s"],
};

function label(value, type, digits = 3) {
   const round = number => String(Number(number.toPrecision(digits)));
   if (type === "share" || type === "change")
      return round(100 * value) + "%";

   const [step, ...units] = UNITS[type] ?? [1000, "", "k", "M", "G", "T"];
   let unit = 0;
   for (; Math.abs(value) >= step && unit < units.length - 1; unit++)
      value /= step;
   return value ? `${round(value)} ${units[unit]}`.trim() : "0";
}

function tickStep(range, count) {
   const power = 10 ** Math.floor(Math.log10(range / count));
   return power * [1, 2, 5, 10].find(factor => range / (power * factor) <= count * 1.001);
}

function ticks(low, high, count) {
   const step = tickStep(high - low, count), first = Math.ceil(low / step);
   return Array.from({length: count + 1}, (_, i) => (first + i) * step)
      .filter(value => value <= high + step / 1000);
}

const greatest = (values, least) => values.reduce((a, b) => Math.max(a, b), least);

class Plot {
   constructor(figure) {
      Object.assign(this, figure.dataset, {figure});
      this.series = [...figure.querySelectorAll("li")].map((item, index) => {
         const points = item.dataset.points.trim().split(" ").map(p => p.split(",").map(Number));
         const colour = `var(--c${this.colourOf(item.textContent, index)})`;

         item.style.setProperty("--colour", colour);
         return {name: item.textContent, colour, points};
      });

      const first = this.series[0].points;
      const xs = this.series.flatMap(series => series.points.map(point => point[0]));
      this.step = this.style !== "lines" && first.length > 1 ? first[1][0] - first[0][0] : 0;
      this.low = -greatest(xs.map(x => -x), -Infinity);
      this.high = greatest(xs, -Infinity) + this.step;

      this.svg = add(figure, "svg", {role: "img", "aria-label": this.yTitle});
      this.aside = add(figure, "span", {class: "aside"});
      this.tip = add(figure, "div", {class: "tip", hidden: ""});
   }

   colourOf(name, index) {
      const host = {"host: compiling": 3, "host: submitting": 2, "host: waiting": 7};
      if (this.style === "lanes")
         return Object.hasOwn(host, name) ? host[name] : 0;
      return name === "others" ? COLOURS - 1 : index % COLOURS;
   }

   draw(low, high) {
      const width = this.figure.clientWidth, inner = width - MARGIN.left - MARGIN.right;
      const laneHeight = LANE.label + LANE.strip + LANE.gap;
      const height = this.style === "lanes" ? this.series.length * laneHeight : PLOT_HEIGHT;

      this.bottom = MARGIN.top + height;
      this.toX = x => MARGIN.left + inner * (x - low) / (high - low);
      this.fromX = x => low + (high - low) * (x - MARGIN.left) / inner;
      this.svg.replaceChildren();
      this.svg.setAttribute("height", this.bottom + MARGIN.bottom);

      for (const value of ticks(low, high, Math.max(2, Math.round(inner / 110)))) {
         const x = this.toX(value), anchor = x > width - 30 ? "end" : "middle";
         add(this.svg, "line", {class: "grid", x1: x, x2: x, y1: MARGIN.top, y2: this.bottom + 4});
         add(this.svg, "text", {x, y: this.bottom + 16, "text-anchor": anchor},
             label(value, this.xType, 7));
      }
      add(this.svg, "text", {x: 0, y: this.bottom + 16}, this.xType === "ns" ? "" : this.xTitle);

      if (this.style === "lanes")
         this.drawLanes(inner, laneHeight);
      else
         this.drawCurves(width);
      this.cursor = add(this.svg, "line", {class: "cursor", y1: MARGIN.top, y2: MARGIN.top});
   }

   /* The outline of steps with these heights, closed along `base`. */
   fillSteps(series, heights, toY, base) {
      const corners = series.points.map(
         ([x], i) => `V${toY(heights[i]).toFixed(1)}H${this.toX(x + this.step).toFixed(1)}`);
      const d = `M${this.toX(series.points[0][0])} ${base}${corners.join("")}V${base}Z`;
      add(this.svg, "path", {d, style: `fill:${series.colour}`});
   }

   drawLanes(inner, laneHeight) {
      this.series.forEach((series, index) => {
         const top = MARGIN.top + index * laneHeight + LANE.label, base = top + LANE.strip;

         add(this.svg, "text", {class: "lane", x: MARGIN.left, y: top - 4}, series.name);
         add(this.svg, "rect",
             {class: "track", x: MARGIN.left, y: top, width: inner, height: LANE.strip});

         /* The least activity still gets a pixel. */
         this.fillSteps(series, series.points.map(point => point[1]),
                        y => base - (y > 0 ? Math.max(1, LANE.strip * Math.min(y, 1)) : 0), base);
      });
   }

   drawCurves(width) {
      let below = [];
      const heights = this.series.map(series => {
         const own = series.points.map(([, y], i) => y + (below[i] ?? 0));
         return this.style === "stacked" ? (below = own) : own;
      });

      /* One loading frame would flatten all the others, so rare long times run off the top. */
      const all = Float64Array.from(heights.flat()).sort(), peak = all.at(-1);
      const usual = all[Math.floor(0.95 * (all.length - 1))];
      const most = (this.yType === "ns" && peak > 8 * usual && 3 * usual) || peak || 1;
      const step = tickStep(most, 4), top = Math.ceil(most / step - 0.01) * step;
      const toY = y => this.bottom - PLOT_HEIGHT * Math.min(y / top, 1.04);

      this.aside.textContent =
         this.yTitle + (peak > 1.04 * top ? `; off the scale: ${label(peak, this.yType)}` : "");

      for (const value of ticks(0, top, 4)) {
         const y = toY(value);
         add(this.svg, "line",
             {class: "grid", x1: MARGIN.left, x2: width - MARGIN.right, y1: y, y2: y});
         add(this.svg, "text", {x: MARGIN.left - 6, y: y + 4, "text-anchor": "end"},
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
      this.cursor.setAttribute("y2", x === null ? MARGIN.top : this.bottom);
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

      const flips = at > this.figure.clientWidth / 2;
      this.tip.style.left = `${flips ? at - 12 - this.tip.offsetWidth : at + 12}px`;
   }
}

/* A file's plots over one quantity share their axis and their cursor. */
function preparePlots(article) {
   const plots = [...article.querySelectorAll("figure")].map(figure => new Plot(figure));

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
}

document.documentElement.classList.add("scripted");
document.querySelectorAll("table").forEach(prepareTable);
document.querySelectorAll("article").forEach(preparePlots);
