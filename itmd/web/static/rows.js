// The row that the keys act on, in a list of them.

let order = []; // the ids of the rows as they last were
let current = null;

const rows = () => [...document.querySelectorAll(".row")];

export const currentRow = () => document.querySelector(".row[aria-current]");

function choose(row) {
  currentRow()?.removeAttribute("aria-current");
  current = row?.id;
  if (row) row.ariaCurrent = true;
}

// Mark the same row in a fresh page. If that has gone, the next one that is left takes its place.
export function markRow(page) {
  const at = order.indexOf(current);
  const nearest = at < 0 ? [] : [...order.slice(at), ...order.slice(0, at).reverse()];
  const row = nearest.map((id) => page.getElementById(id)).find(Boolean) ?? page.querySelector(".row");
  order = [...page.querySelectorAll(".row")].map((each) => each.id);
  current = row?.id;
  if (row) row.ariaCurrent = true;
}

export function stepRow(step) {
  const all = rows();
  const row = all.at((all.indexOf(currentRow()) + step) % all.length);
  choose(row);
  row.focus({ preventScroll: true });
  row.scrollIntoView({ block: "nearest" });
}

// A pointer chooses with its click. Choosing at the press would move the rows before the release.
for (const kind of ["click", "keyup"]) {
  document.addEventListener(kind, ({ target }) => {
    const row = target.closest(".row");
    if (row && (kind === "keyup" || !target.closest("label"))) choose(row);
  });
}
