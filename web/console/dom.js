// Views describe elements with h(), and render() makes the page match. It keeps the elements that
// it can, and with them focus, selection and scrolling. A string is only ever a text node.

const SVG = "http://www.w3.org/2000/svg";
const UNSEEN = /([\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]+)/u;
const UNSEEN_IN_BLOCK =
  /((?:(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}])+)/u;
const NAMES = { "\n": "\\n", "\r": "\\r", "\t": "\\t", "\x1b": "ESC" };

const described = new WeakMap();

// A class, so that no JSON can pass for one.
class Description {
  constructor(tag, props, children) {
    Object.assign(this, { tag, props, children });
  }
}

function nameOf(character) {
  const number = character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0");
  return NAMES[character] ?? `U+${number}`;
}

// Control, direction and zero-width characters could make one command read as another.
function reveal(text, tag) {
  if (tag === "textarea") return text;
  return text.split(tag === "pre" ? UNSEEN_IN_BLOCK : UNSEEN).flatMap((part, index) => {
    if (index % 2 === 0) return part ? [part] : [];
    return new Description("span", { class: "unseen" }, [[...part].map(nameOf).join(" ")]);
  });
}

// `selector` is as in "td.number.muted". Children that are null, undefined or false are left out.
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const hasProps = rest[0]?.constructor === Object;
  const props = hasProps ? { ...rest.shift() } : {};
  props.class = [...classes, props.class].filter(Boolean).join(" ") || null;
  const children = rest
    .flat(Infinity)
    .filter((child) => child != null && child !== false)
    .flatMap((child) => (child instanceof Description ? child : reveal(String(child), tag)));
  return new Description(tag, props, children);
}

function dispatch(event) {
  described.get(event.currentTarget).props[`on${event.type}`]?.(event);
}

function setProperty(element, name, value) {
  if (name.startsWith("on")) element.addEventListener(name.slice(2), dispatch);
  else if (value == null || value === false) element.removeAttribute(name);
  else element.setAttribute(name, value === true ? "" : value);
}

function update(node, wanted) {
  const old = described.get(node);
  if (old === wanted) return;
  described.set(node, wanted);
  if (!wanted.tag) {
    node.data = wanted;
    return;
  }
  for (const name of Object.keys({ ...old?.props, ...wanted.props }))
    if (name !== "key" && old?.props[name] !== wanted.props[name])
      setProperty(node, name, wanted.props[name]);
  render(node, wanted.children);
}

function create(parent, wanted) {
  if (!wanted.tag) return document.createTextNode("");
  return document.createElementNS(wanted.tag === "svg" ? SVG : parent.namespaceURI, wanted.tag);
}

// Without a key, it is the nth of its tag and first class.
function identities(descriptions) {
  const counts = new Map();
  return descriptions.map(({ tag, props }) => {
    const kind = `${tag} ${props?.key ?? props?.class?.split(" ", 1)[0]}`;
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
    return `${kind} ${counts.get(kind)}`;
  });
}

export function render(parent, children) {
  const present = [...parent.childNodes];
  const names = identities(present.map((node) => described.get(node) ?? {}));
  const spare = new Map(names.map((name, index) => [name, present[index]]));
  const nodes = identities(children).map((name, index) => {
    const node = spare.get(name) ?? create(parent, children[index]);
    spare.delete(name);
    update(node, children[index]);
    return node;
  });
  for (const node of spare.values()) node.remove();
  let place = parent.firstChild;
  for (const node of nodes) {
    if (node === place) place = place.nextSibling;
    else parent.insertBefore(node, place);
  }
}
