// What the other scripts share.

export const ROOT = new URL("..", import.meta.url);

export function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export const link = (address, ...children) => element("a", { href: new URL(address, ROOT) }, ...children);

const fetched = new Map();

/** A JSON file that the build wrote under assets/. */
export function data(name) {
  if (!fetched.has(name)) fetched.set(name, fetch(new URL(`assets/${name}.json`, ROOT)).then((reply) => reply.json()));
  return fetched.get(name);
}
