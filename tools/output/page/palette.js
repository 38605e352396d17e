/* SPDX-License-Identifier: MIT */

/* The colours of the timeline, from the style sheet. Work has the colour that it has on the map. */

class Palette {
   /* `series` are the map's. */
   constructor(context, events, series) {
      Object.assign(this, {context, events, style: getComputedStyle(context.canvas)});
      this.swatches = new Map(series.map(({name, swatch}) => [name, swatch]));
      this.named = new Map();
      this.ofWork = new Map();
   }

   get(name) {
      if (!this.named.has(name))
         this.named.set(name, this.style.getPropertyValue(name).trim());
      return this.named.get(name);
   }

   /* The rest is muted, so that nobody takes it for what the map names. */
   colourWork(name) {
      if (this.swatches.has(name))
         return this.get(this.swatches.get(name));

      const hash = [...name].reduce((sum, letter) => (31 * sum + letter.codePointAt(0)) % 9973, 0);
      return `hsl(${hash * 137 % 360} 22% 62%)`;
   }

   of(event) {
      const {events} = this, {type, kind, band} = events.laneOf(event), name = events.name[event];

      if (type === "thread")
         return this.get(`--${kind}`);
      if (type !== "queue")
         return this.get(`--${type}`);
      if (kind === "stuck")
         return this.get(`--${events.fieldsOf(event).get("state")}`);
      if (!events.lengthOf(event) && events.fieldsOf(event).has("unfinished"))
         return this.get("--running");
      if (band.title === "buffers" || band.title === "labels")
         return this.get(`--${band.title}`);

      if (!this.ofWork.has(name))
         this.ofWork.set(name, this.colourWork(events.text(name)));
      return this.ofWork.get(name);
   }

   /* Black or white. The better of the two has a contrast above 4.5 on any colour. */
   inkOn(colour) {
      /* A canvas gives any colour back as #rrggbb. */
      this.context.fillStyle = colour;
      const [red, green, blue] = this.context.fillStyle.match(/\w\w/g).map(
         digits => ((parseInt(digits, 16) / 255 + 0.055) / 1.055) ** 2.4);
      return 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.179 ? "#000" : "#fff";
   }
}
