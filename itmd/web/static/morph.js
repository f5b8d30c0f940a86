// Makes a part of the page like a fresh copy of it, and keeps the focus, the scroll and what the user has typed.

export function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.matches(".picker")) return;
  if (old.matches("details")) fresh.open = old.open;
  if (old.matches(".tick")) old.checked = fresh.checked;
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  morphChildren(old, fresh);
}

// A node with an id is looked for further on. Any other must be next in line.
function morphChildren(old, fresh) {
  const rest = [...old.childNodes];
  for (const child of [...fresh.childNodes]) {
    const candidates = child.id ? rest : rest.slice(0, 1);
    const index = candidates.findIndex((node) => node.nodeName === child.nodeName && node.id === child.id);
    if (index < 0) {
      old.insertBefore(child, rest[0] ?? null);
    } else {
      for (const passed of rest.splice(0, index)) passed.remove();
      morph(rest.shift(), child);
    }
  }
  for (const node of rest) node.remove();
}
