"use strict";

function sortable(table) {
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) => heading.querySelector("button")?.addEventListener("click", () => {
    const sign = heading.ariaSort === "ascending" || (!heading.ariaSort && column > 2) ? -1 : 1;
    headings.forEach((other) => { other.ariaSort = null; });
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const rows = [...table.tBodies[0].rows].sort((first, second) => {
      const [a, b] = [first, second].map((row) => row.cells[column].dataset.value);
      if (a === undefined) return sign * first.cells[column].textContent.localeCompare(second.cells[column].textContent);
      return a === "" || b === "" ? (a === "") - (b === "") : sign * (a - b);
    });
    table.tBodies[0].append(...rows);
  }));
}

function element(parent, tag, text) {
  const made = parent.appendChild(document.createElement(tag));
  made.textContent = text;
  return made;
}

// Rows are made only when their parent is opened, since a tree may have thousands.
function drillable(table, tree) {
  const children = new Map();
  tree.parents.forEach((parents, node) => parents.forEach((parent) => {
    if (!children.has(parent)) children.set(parent, []);
    children.get(parent).push(node);
  }));
  const head = table.createTHead().insertRow();
  element(head, "th", "Branch").className = "words";
  [tree.unit, ...tree.methods].forEach((name) => element(head, "th", name));

  function rowsUnder(parent, depth) {
    const nodes = children.get(parent).sort((a, b) => tree.documents[b] - tree.documents[a]);
    return nodes.map((node) => {
      const row = document.createElement("tr");
      const name = element(row, "td", "");
      row.dataset.depth = depth;
      name.className = "words";
      name.style.paddingLeft = `${0.6 + 1.1 * depth}rem`;
      const label = element(name, children.has(node) ? "button" : "span", tree.titles[node]);
      if (children.has(node)) {
        label.ariaExpanded = "false";
        label.addEventListener("click", () => toggle(label, row, node, depth));
      }
      element(row, "td", tree.documents[node].toLocaleString("en"));
      for (const scores of tree.scores) {
        const cell = element(row, "td", scores[node].toFixed(3));
        cell.style.background = `rgb(214 96 40 / ${0.45 * (1 - scores[node])})`;
      }
      return row;
    });
  }

  function toggle(button, row, node, depth) {
    const opening = button.ariaExpanded === "false";
    button.ariaExpanded = String(opening);
    if (opening) row.after(...rowsUnder(node, depth + 1));
    else while (Number(row.nextElementSibling?.dataset.depth) > depth) row.nextElementSibling.remove();
  }

  table.createTBody().append(...rowsUnder(-1, 0));
}

document.querySelectorAll("table.board").forEach(sortable);
document.querySelectorAll("table.tree").forEach((table) => {
  drillable(table, JSON.parse(table.parentElement.nextElementSibling.textContent));
});
