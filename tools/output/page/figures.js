/* SPDX-License-Identifier: MIT */

/* Numbers for people, and the round ones that mark an axis. */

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

/* To the nanosecond. */
const exactTime = ns => label(ns, "ns", 15);

const counted = number => number.toLocaleString("en");

/* As --from takes it, and never later than the time. */
const asFlag = ns => `${(Math.floor(Math.max(0, ns) / 1000) / 1e6).toFixed(6)}s`;
