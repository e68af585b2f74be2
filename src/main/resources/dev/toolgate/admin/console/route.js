// The view, its filters and the open decision are in the fragment, so that a link shows a colleague the same thing.

export function current() {
  const [view, ...query] = location.hash.slice(1).split('?');
  return { view, query: Object.fromEntries(new URLSearchParams(query.join('?'))) };
}

/** Parameters that are undefined are left out. */
export function encode(query) {
  const text = new URLSearchParams(Object.entries(query).filter(([, value]) => value !== undefined)).toString();
  return text && `?${text}`;
}

/** The list of decisions, with some of the present filters changed. */
export const changed = changes => `#decisions${encode({ ...current().query, ...changes })}`;

export const change = changes => location.replace(changed(changes));
