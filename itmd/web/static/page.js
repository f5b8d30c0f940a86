// Everything works without this script. It adds keys and type-ahead, and spares the page its reloads.

const REFRESH_MS = [60, 300, 300, 500, 500, 1000, 1000, 2000, 2000, 5000];
const MOST_CHOICES = 7;
const NO_ANSWER = "itmd does not answer. Run “itmd page” to get its current address.";

const notice = document.getElementById("notice");
let sending = false;
let refreshing = new AbortController();

// Loading

async function load(url, options) {
  const response = await fetch(url, options);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!response.ok) throw new Error(page.getElementById("problem")?.textContent ?? page.body.textContent);
  return [page, response.url];
}

function complain(error) {
  const text = Object.assign(document.createElement("p"), { className: "problem" });
  text.textContent = error instanceof TypeError ? NO_ANSWER : error.message;
  notice.replaceChildren(text);
}

function show(page, url, focus) {
  if (url !== location.href.split("#")[0]) history.pushState(null, "", url);
  document.title = page.title;
  for (const part of [".top", "main"]) document.querySelector(part).replaceWith(page.querySelector(part));
  notice.replaceChildren(...page.getElementById("notice").childNodes);
  if (!focus) scrollTo(0, 0);
  const start = document.getElementById(focus) ?? document.querySelector("h1[tabindex]") ?? document.querySelector("main");
  start.focus({ preventScroll: true });
  begin();
}

// Fetch the parts that were not ready, until all are. A part that the user is working in waits.
async function refresh(signal) {
  for (let round = 0; document.querySelector("[data-pending]"); round++) {
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MS[round] ?? REFRESH_MS.at(-1)));
    if (signal.aborted) return;
    if (document.hidden) continue;
    const [page, url] = await load(location.href, { headers: { "X-Refresh": "yes" }, signal });
    if (signal.aborted) return;
    for (const part of document.querySelectorAll("[data-pending]")) {
      const fresh = page.getElementById(part.id);
      if (!fresh) return show(page, url);
      if (fresh.isEqualNode(part) || part.querySelector(".correct[open]")) continue;
      const focus = part.contains(document.activeElement) && document.activeElement.id;
      part.replaceWith(fresh);
      if (focus) document.getElementById(focus)?.focus();
      enhance(fresh);
    }
  }
}

function watch() {
  refreshing.abort();
  const { signal } = (refreshing = new AbortController());
  refresh(signal).catch((error) => signal.aborted || complain(error));
}

function begin() {
  enhance(document);
  watch();
}

document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (form.method !== "post") return;
  event.preventDefault();
  if (sending) return;
  sending = true;
  refreshing.abort();
  document.body.classList.add("sending");
  try {
    const body = new URLSearchParams(new FormData(form, submitter));
    const action = submitter?.getAttribute("formaction") ?? form.action;
    show(...(await load(action, { method: "POST", body })), form.dataset.focus);
  } catch (error) {
    complain(error);
    watch();
  } finally {
    sending = false;
    document.body.classList.remove("sending");
  }
});

addEventListener("popstate", () => location.hash || location.reload());

// Type-ahead: a combobox, as in the WAI-ARIA Authoring Practices.

const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

function choicesFor(typed) {
  const wanted = plain(typed);
  const names = [...document.getElementById("topics").options].map((option) => option.value).concat("INBOX");
  const rank = (name) => {
    const whole = plain(name);
    const last = whole.split("/").at(-1);
    return [name === typed, whole === wanted, last === wanted, last.startsWith(wanted), whole.startsWith(wanted), true].indexOf(true);
  };
  const choices = names
    .filter((name) => wanted.split(/[\s/]+/).every((word) => plain(name).includes(word)))
    .sort((a, b) => rank(a) - rank(b) || a.length - b.length)
    .slice(0, MOST_CHOICES)
    .map((name) => ({ name, isNew: false }));
  const exists = names.some((name) => name.toLowerCase() === typed.toLowerCase());
  return exists ? choices : [...choices, { name: typed, isNew: true }];
}

function enhancePicker(input) {
  const list = Object.assign(document.createElement("ul"), { id: `${input.id}-choices`, role: "listbox", ariaLabel: "Folders" });
  let choices = [];
  let active = 0;

  function draw() {
    list.replaceChildren(
      ...choices.map((choice, index) => {
        const option = Object.assign(document.createElement("li"), { id: `${list.id}-${index}`, role: "option" });
        option.textContent = choice.isNew ? `New folder “${choice.name}”` : choice.name;
        option.ariaSelected = index === active;
        option.addEventListener("mousedown", (event) => event.preventDefault());
        option.addEventListener("click", () => choose(choice));
        return option;
      }),
    );
    list.hidden = !choices.length;
    input.ariaExpanded = !list.hidden;
    input.setAttribute("aria-activedescendant", list.children[active]?.id ?? "");
    list.children[active]?.scrollIntoView({ block: "nearest" });
  }

  function offer(typed) {
    [choices, active] = [typed ? choicesFor(typed) : [], 0];
    draw();
  }

  function choose(choice) {
    input.value = choice.name;
    offer("");
    input.form.requestSubmit(input.parentElement.querySelector(choice.isNew ? ".create" : ".find"));
  }

  input.removeAttribute("list");
  Object.assign(input, { role: "combobox", ariaAutoComplete: "list" });
  input.setAttribute("aria-controls", list.id);
  input.after(list);
  input.addEventListener("input", () => offer(input.value.trim()));
  input.addEventListener("focus", () => offer(input.value.trim()));
  input.addEventListener("blur", () => offer(""));
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return;
    if (step && choices.length) {
      active = (active + step + choices.length) % choices.length;
      draw();
    } else if (event.key === "Enter") {
      if (choices.length) choose(choices[active]);
    } else if (event.key === "Escape") {
      input.value = "";
      input.blur();
    } else return;
    event.preventDefault();
  });
  draw();
}

function enhance(root) {
  root.querySelectorAll(".picker input[list]").forEach(enhancePicker);
  for (const control of root.querySelectorAll("[data-key]")) control.ariaKeyShortcuts = control.dataset.key;
}

// Keys. No letter is one, so that any letter can start a folder's name.

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    for (const open of document.querySelectorAll(".correct[open], .places[open]")) {
      open.open = false;
      open.querySelector("summary").focus();
    }
  }
  // Some layouts need AltGr or Option for @ and #.
  const isChord = event.metaKey || (event.ctrlKey && !event.altKey) || (event.altKey && !"@#".includes(event.key));
  const isSelecting = event.shiftKey && event.key.startsWith("Arrow");
  if (isChord || isSelecting || event.target.matches("input:not([type=checkbox])")) return;
  const control = [...document.querySelectorAll("[data-key]")].find((control) => control.dataset.key === event.key);
  if (control) {
    event.preventDefault();
    if (event.repeat || sending) return; // a held key must not answer questions that nobody has seen
    if (control.matches("button, [type=checkbox]")) control.click();
    else control.focus();
  } else if (/^\p{L}$/u.test(event.key)) {
    document.querySelector("#answer .picker input")?.focus();
  }
});

document.addEventListener("change", ({ target }) => {
  if (target.name !== "cover") return;
  for (const box of target.form.querySelectorAll("[name=cover]")) box.checked &&= box === target;
});

document.addEventListener("toggle", ({ target }) => target.open && target.querySelector(".picker input")?.focus(), true);

begin();
