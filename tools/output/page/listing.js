/* SPDX-License-Identifier: MIT */

/* Colours the listings of shaders, and makes links of the offsets that lead into them. */

/* Shares of a shader's cycles. They are those at which perf annotate changes colour. */
const HOT_SHARE = 0.05, WARM_SHARE = 0.005;

function heatOf(row) {
   const share = Number(row.querySelector(".share")?.dataset.value ?? -1);
   return share >= HOT_SHARE ? "hot" : share >= WARM_SHARE ? "warm" : share < 0 ? "cold" : "run";
}

const offsetOf = row => Number(row.querySelector(".address").dataset.value);

/* Within the listing, and without moving the page. */
function centreLine(row) {
   const box = row.closest(".scroll");
   box.scrollTop = row.offsetTop - box.clientHeight / 2;
}

/* An offset inside a folded run leads to the fold. */
function goToLine(table, offset) {
   const row = [...table.tBodies[0].rows].filter(one => offsetOf(one) <= offset)
      .reduce((best, one) => offsetOf(one) > offsetOf(best) ? one : best);

   table.querySelector(".marked")?.classList.remove("marked");
   row.classList.add("marked");
   row.tabIndex = -1;
   row.focus({preventScroll: true});
   centreLine(row);
   table.closest("section").scrollIntoView({block: "nearest"});
}

/* An offset in another shader has that shader's name and a + before it, and stays text. */
function linkOffsets(cell, table) {
   const parts = cell.textContent.split(/(?<=^| )(0x[0-9a-f]+)(?=,|$)/);

   cell.replaceChildren();
   parts.forEach((part, i) => {
      if (i % 2)
         addButton(cell, part, () => goToLine(table, Number(part))).className = "link";
      else
         cell.append(part);
   });
}

function prepareListing(table) {
   const rows = [...table.tBodies[0].rows];
   const shareOf = row => Number(row.querySelector(".share")?.dataset.value ?? 0);

   for (const row of rows)
      row.classList.add(heatOf(row));
   for (const cell of table.querySelectorAll("td.remark"))
      linkOffsets(cell, table);
   centreLine(rows.reduce((best, row) => shareOf(row) > shareOf(best) ? row : best));
}

/* Two shaders can have one name, so the line's text and cycles must agree too. */
function findListing(tables, row) {
   const [shader, text] = [...row.querySelectorAll(".text")].map(cell => cell.textContent);
   const cycles = row.querySelectorAll(".count")[1].dataset.value;

   return tables.find(table =>
      table.closest("section").querySelector("h2").textContent === shader &&
      [...table.tBodies[0].rows].some(line => offsetOf(line) === offsetOf(row) &&
                                              line.querySelector(".text").textContent === text &&
                                              line.querySelector(".count").dataset.value === cycles));
}

function prepareListings(article) {
   const tables = [...article.querySelectorAll("[data-key=listing]")];

   tables.forEach(prepareListing);
   for (const row of article.querySelectorAll("[data-key=hottest_lines] tbody tr")) {
      const table = findListing(tables, row);

      for (const cell of table ? row.querySelectorAll(".address, .remark") : [])
         linkOffsets(cell, table);
   }
}
