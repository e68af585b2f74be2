// A panel over the view, for what the address names. It is fetched on every poll, so it follows the gateway.

import { Refusal, get } from './api.js';
import { el, fill, say } from './dom.js';
import { change, current } from './route.js';

/**
 * Returns the function that brings the dialog up to date. `parameter` is its part of the address, `route` gives the
 * API's route for a value, and `draw` gives the content for an answer. `opener` selects the link that opens a value.
 * With `once`, the first answer stays until the sheet is closed.
 */
export function sheet(dialog, { parameter, route, draw, opener, once = false }) {
  const content = dialog.querySelector('.content');
  const trouble = dialog.querySelector('.trouble');
  let open;
  let drawn;
  let fetching;

  const close = () => change({ [parameter]: undefined });
  dialog.querySelector('.close').onclick = close;
  // Not `onclick`, where a result of false would cancel a click on a link inside.
  dialog.addEventListener('click', ({ target }) => target === dialog && close());
  dialog.oncancel = close;
  // A browser may close it with no cancel event.
  dialog.onclose = () => !dialog.open && open !== undefined && close();

  function show(value) {
    const last = open;
    open = value;
    drawn = undefined;
    if (value === undefined) {
      dialog.close();
      // A touch gives a link no focus, so the browser would have none to restore.
      document.querySelector(opener(CSS.escape(last)))?.focus({ preventScroll: true });
      return;
    }
    say(trouble, false);
    fill(content, el('p.empty', 'Loading…'));
    if (!dialog.open) dialog.showModal();
  }

  function redraw(answer) {
    say(trouble, false);
    const text = JSON.stringify(answer);
    // Drawing again would lose the reader's selection.
    if (text === drawn || (drawn && content.contains(getSelection().anchorNode) && !getSelection().isCollapsed)) return;
    drawn = text;
    const unfolded = content.querySelector('details[open]') !== null;
    fill(content, draw(answer, open));
    content.querySelector('details')?.toggleAttribute('open', unfolded);
  }

  return async () => {
    const value = current().query[parameter];
    if (value !== open) show(value);
    if (value === undefined || fetching === value || (once && drawn)) return;
    fetching = value;
    try {
      const answer = await get(route(value));
      if (value === open) redraw(answer);
    } catch (error) {
      if (value !== open) return;
      if (!drawn) fill(content);
      const why = error instanceof Refusal ? error.message : 'the gateway does not answer';
      say(trouble, `${drawn ? 'This may be out of date' : 'Nothing to show'}: ${why}.`);
    } finally {
      if (fetching === value) fetching = undefined;
    }
  };
}
