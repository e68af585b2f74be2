// The token lives in this tab's session storage and travels in a header: never in a URL, and never in a cookie,
// which every other port of the same host would get too.

const KEY = 'toolgate-token';
const PATIENCE_MS = 8000;

/** The gateway answered, but not with what was asked for. */
export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const hasToken = () => sessionStorage.getItem(KEY) !== null;

export const useToken = token => sessionStorage.setItem(KEY, token);

export const forgetToken = () => sessionStorage.removeItem(KEY);

export async function request(route, { method, headers } = {}) {
  const response = await fetch(`api/${route}`, {
    method,
    headers: { ...headers, ...hasToken() && { Authorization: `Bearer ${sessionStorage.getItem(KEY)}` } },
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  if (!response.ok) throw new Refusal(response.status, (await response.text()).trim() || `status ${response.status}`);
  return response.json();
}

export const get = route => request(route);
