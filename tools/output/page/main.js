/* SPDX-License-Identifier: MIT */

/* Brings each file's part of the page to life. */

async function prepareTimeline(section, plots) {
   const data = section.querySelector("script");

   section.setAttribute("aria-busy", true);
   try {
      const events = new Events(await unpack(data.textContent), Number(data.dataset.events));
      const map = plots.find(plot => section.contains(plot.figure));

      if (events.count || map)
         prepareLinks(new Timeline(section, events, data.dataset, map), section.closest("article"));
      else
         section.remove();
   } catch (error) {
      add(section, "p", {class: "remark"}, `This browser cannot show the timeline: ${error}`);
      throw error;
   } finally {
      data.remove();
      section.removeAttribute("aria-busy");
   }
}

document.documentElement.classList.add("scripted");
document.querySelectorAll("table:has(thead)").forEach(prepareTable);
for (const article of document.querySelectorAll("article")) {
   const plots = preparePlots(article);
   prepareListings(article);
   article.querySelectorAll(".timeline").forEach(section => prepareTimeline(section, plots));
}
