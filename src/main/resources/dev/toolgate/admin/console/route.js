// The view, its filters and the open decision are in the fragment, so that a link shows a colleague the same thing.
// No element may have a view's name as its id, or the browser would move the focus and scroll to it.

export function current() {
  const [view, ...query] = location.hash.slice(1).split('?');
  return { view, query: Object.fromEntries(new URLSearchParams(query.join('?'))) };
}

/** Parameters that are undefined are left out. */
export function encode(query) {
  const text = new URLSearchParams(Object.entries(query).filter(([, value]) => value !== undefined)).toString();
  return text && `?${text}`;
}

/** The present view, with some of its parameters changed. */
export const changed = changes => `#${current().view || 'decisions'}${encode({ ...current().query, ...changes })}`;

/** Only a move to another view or list is a step for Back. */
export const change = changes => location.replace(changed(changes));

/** Makes a plain click on the link a `change`. It can still be copied, or opened in a new tab. */
export function inPlace(link, changes) {
  link.onclick = event => {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    change(changes);
  };
  return link;
}

/** A tool's name as a parameter. It has JSON's escapes, as no URL can hold half a surrogate pair. */
export const toolParameter = name => JSON.stringify(name).slice(1, -1);
