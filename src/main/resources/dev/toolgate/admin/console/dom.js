// Every string reaches the page through this file, and only as text.

export const OUTCOMES = { allowed: 'Allowed', would_deny: 'Would deny', denied: 'Denied', failed: 'Failed' };

const INVISIBLE = /(?! )[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}]/gu;

/** Spells out what would hide or reorder text, so that no name can pass for another by such a character. */
const visible = text =>
  String(text).replace(INVISIBLE, c => `\\u${c.codePointAt(0).toString(16).padStart(4, '0')}`);

export const byId = id => document.getElementById(id);

/** An element from `tag.class.class`. A child is an element or text; one that is undefined or false is left out. */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag);
  element.classList.add(...classes);
  element.append(...nodes(children));
  return element;
}

function nodes(children) {
  return children.flat(Infinity).filter(child => child !== undefined && child !== false).map(child => {
    if (child instanceof Node) return child;
    const text = new Text();
    text.textContent = visible(child);
    return text;
  });
}

export function titled(element, title) {
  element.title = visible(title);
  return element;
}

export function link(href, selector, ...children) {
  const element = el(`a.${selector}`, ...children);
  element.href = href;
  return element;
}

/** Replaces the content unless it is the same, and keeps the focus on the link that had it. */
export function fill(parent, ...children) {
  const next = nodes(children);
  const old = parent.childNodes;
  if (next.length === old.length && next.every((node, i) => node.isEqualNode(old[i]))) return;
  const focused = parent.contains(document.activeElement) && document.activeElement.href;
  parent.replaceChildren(...next);
  if (focused) [...parent.querySelectorAll('a')].find(a => a.href === focused)?.focus({ preventScroll: true });
}

/** Shows the element with that content, or hides it if there is none. */
export function say(element, content) {
  element.hidden = !content;
  fill(element, content || []);
}

export function press(group, value) {
  for (const button of group.children) button.ariaPressed = button.value === value;
}

export const badge = outcome => el(`span.badge.${outcome}`, OUTCOMES[outcome]);

/** A sandbox can send a name that would show as nothing. */
export const toolName = name =>
  (name === '' ? '(empty name)' : name.replace(/^ +| +$/g, spaces => '\\u0020'.repeat(spaces.length)));

/** A Pod or workload, whole, as any part may be what tells two apart. */
export function qualified(name) {
  const start = name.indexOf('/') + 1;
  return [el('span.quiet', name.slice(0, start)), name.slice(start)];
}

export const number = n => n.toLocaleString('en');

export const count = (n, one, many = `${one}s`) => `${number(n)} ${n === 1 ? one : many}`;

export const sum = counts => Object.values(counts).reduce((a, b) => a + b, 0);

export const describe = counts =>
  Object.keys(OUTCOMES).filter(outcome => counts[outcome])
    .map(outcome => `${number(counts[outcome])} ${OUTCOMES[outcome].toLowerCase()}`).join(', ') || 'no calls';

export const clock = time => new Date(time).toLocaleTimeString('en-GB');

export const moment = time => `${new Date(time).toLocaleDateString('sv')} ${clock(time)}`;
