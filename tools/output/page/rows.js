/* SPDX-License-Identifier: MIT */

/*
 * Paints one row of the timeline. It goes by columns of pixels and not by events, so a row of
 * millions costs little more than one of a thousand.
 */

const LEAST_BOX = 3, LEAST_LABELLED_BOX = 36;
const OPACITY = {dimmed: 0.2, idle: 0.3, area: 0.3};

function shorten(context, text, room) {
   const letters = [...text], exceeds = tried => context.measureText(tried).width > room;
   const cut = count => `${letters.slice(0, count).join("")}…`;

   return exceeds(text) ? cut(bisect(0, letters.length, count => exceeds(cut(count + 1)))) : text;
}

/* Logarithmic, so that one loading frame neither runs off the top nor flattens the rest. */
function frameScale({events, members, height}) {
   const lengths = members.map(event => Math.max(1, events.lengthOf(event)));
   const most = greatest(lengths, 1), least = lengths.reduce((a, b) => Math.min(a, b));
   const range = Math.log(Math.max(most / least, 4)), floor = 17;
   const heightOf = ns => height - (height - floor) * Math.log(most / Math.max(1, ns)) / range;

   const marks = [];
   for (let power = 10 ** Math.floor(Math.log10(most)); power >= 1; power /= 10) {
      for (const ns of range > 4 ? [power] : [5 * power, 2 * power, power]) {
         const room = heightOf(marks.at(-1) ?? Infinity) - heightOf(ns);
         if (ns <= most && heightOf(ns) > 4 && room >= 13)
            marks.push(ns);
      }
   }
   return {heightOf, marks, unit: "ns", prefix: ""};
}

function counterScale({events, members, height, track}) {
   const values = members.map(event => events.id[event]);
   const most = greatest(values, 0), least = values.reduce((a, b) => Math.min(a, b), 0);

   return {
      heightOf: value => 1 + (height - 1) * (value - least) / (most - least || 1),
      marks: [most],
      unit: track.kind,
      prefix: "up to ",
   };
}

/* How tall a value is in this row, and which values mark its axis; or null for a row of slices. */
function scaleOf(row) {
   return row.scale ??= {frames: frameScale, counter: counterScale}[row.track.type]?.(row) ?? null;
}

class RowPainter {
   constructor({context, events, view, palette, search}, row) {
      Object.assign(this, {context, events, view, palette, search, row, scale: scaleOf(row)});
      this.base = row.top + row.height - 1;
   }

   paint() {
      if (this.row.track.type === "counter")
         this.paintCounter();
      else
         this.paintSpans();
      this.context.globalAlpha = 1;
   }

   fill(colour, opacity, x, width, height) {
      this.context.fillStyle = colour;
      this.context.globalAlpha = opacity;
      this.context.fillRect(x, this.base - height, width, height);
   }

   /* As [x, width, height]. */
   boxOf(event) {
      const {events, view, scale, row} = this;
      const x = Math.max(view.toNearX(events.start[event]), view.left);
      const width = Math.min(view.toNearX(events.end[event]), view.right) - x;

      return [x, width, scale?.heightOf(events.lengthOf(event)) ?? row.height - 1];
   }

   paintBox(event) {
      const {context, events, palette} = this, [x, width, height] = this.boxOf(event);
      const colour = palette.of(event), isDimmed = this.search.dims(event);

      /* The gap tells neighbours of one colour apart. */
      this.fill(colour, isDimmed ? OPACITY.dimmed : 1, x, width - Math.min(1, width / 6), height);
      if (width < LEAST_LABELLED_BOX)
         return;

      const name = events.nameOf(event), isFrame = this.row.track.type === "frames";
      const text = [`${name}  ${label(events.lengthOf(event), "ns")}`, name].find(
         wording => context.measureText(wording).width <= width - 8) ??
         shorten(context, isFrame ? String(events.id[event]) : name, width - 8);

      context.fillStyle = isDimmed ? palette.get("--faint") : palette.inkOn(colour);
      context.globalAlpha = 1;
      context.fillText(text, x + 4, this.base - 5);
   }

   /* The event that stands for a column: a hit of the search, or else the longest. */
   chooseAmong(first, end) {
      const {events, search, row: {members}} = this;

      for (let i = first; search.isActive && i < end; i++) {
         if (!search.dims(members[i]))
            return members[i];
      }

      /* A sample will do for a colour, but no slow frame may be missed. */
      const stride = this.scale ? 1 : Math.ceil((end - first) / 16) | 1;
      let longest = members[first];
      for (let i = first; i < end; i += stride) {
         if (events.lengthOf(members[i]) > events.lengthOf(longest))
            longest = members[i];
      }
      return longest;
   }

   /* Slices that share a pixel fill as much of its height as they do of its time. */
   paintColumn(x, event, busy) {
      const {search} = this;
      const colour = this.palette.of(event), [, , height] = this.boxOf(event);
      const opacity = search.dims(event) ? OPACITY.dimmed : 1;

      if (this.scale || !this.events.lengthOf(event) || (search.isActive && opacity === 1)) {
         this.fill(colour, opacity, x, 1, height);
      } else {
         this.fill(colour, opacity * OPACITY.idle, x, 1, height);
         this.fill(colour, opacity, x, 1, Math.max(1, height * busy));
      }
   }

   paintSpans() {
      const {row, view} = this, boxes = new Set();
      const isWide = i => this.events.lengthOf(row.members[i]) >= LEAST_BOX * view.nsPerPixel;

      for (let x = view.left; x < view.right; x++) {
         const from = view.fromX(x), to = view.fromX(x + 1);
         const first = row.firstEndingFrom(from), end = row.firstStartingFrom(to);

         /* Only the first and the last can reach far beyond the pixel. */
         let low = first, high = end;
         if (low < high && isWide(low))
            boxes.add(row.members[low++]);
         if (low < high && isWide(high - 1))
            boxes.add(row.members[--high]);
         if (low < high) {
            this.paintColumn(x, this.chooseAmong(low, high),
                             row.busyWithin(from, to, first, end) / view.nsPerPixel);
         }
      }
      boxes.forEach(event => this.paintBox(event));
   }

   /* Each column has the highest value of its time. */
   paintCounter() {
      const {row, view, events} = this, colour = this.palette.get("--counter");

      for (let x = view.left; x < view.right; x++) {
         const end = row.firstStartingFrom(view.fromX(x + 1));
         let most = -Infinity;
         for (let i = Math.max(0, row.firstStartingFrom(view.fromX(x)) - 1); i < end; i++)
            most = Math.max(most, events.id[row.members[i]]);
         if (!end)
            continue;

         const height = this.scale.heightOf(most);
         this.fill(colour, OPACITY.area, x, 1, height);
         this.context.globalAlpha = 1;
         this.context.fillRect(x, this.base - height, 1, 1.5);
      }
   }
}
