/* SPDX-License-Identifier: MIT */

/* Sorts and filters the tables. */

const SEARCH_FROM_ROWS = 15;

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
