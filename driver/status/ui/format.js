// Numbers and times as people read them.

const whole = new Intl.NumberFormat("en-US");
const short = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });
const three = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });

export const count = (number) => whole.format(number);

export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const rows = (number) => (number < 10000 ? plural(number, "row") : `${short.format(number)} rows`);
export const percent = (part, all) => `${all ? Math.min(100, (100 * part) / all) : 0}%`;
export const sum = (items, of) => items.reduce((total, item) => total + of(item), 0);

/** "NODE_LOCAL" becomes "Node local". */
export const words = (name) => name[0] + name.slice(1).toLowerCase().replace("_", " ");

export function bytes(size) {
  let unit = 0;
  for (; size >= 1024 && unit < 5; unit++) size /= 1024;
  return `${three.format(size)} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB"][unit]}`;
}

export function duration(micros) {
  if (micros < 999.5) return `${Math.max(0, Math.round(micros))} µs`;
  if (micros < 999500) return `${three.format(micros / 1e3)} ms`;
  if (micros < 60e6) return `${three.format(micros / 1e6)} s`;
  const seconds = Math.round(micros / 1e6);
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes} min ${seconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** Of anything with `started` and `ended`. */
export const elapsed = ({ started, ended }, now) => (started ? duration((ended ?? now) - started) : "");

export function clock(micros) {
  if (!micros) return "";
  const time = new Date(micros / 1000);
  const day = time.toLocaleDateString("en-US", { month: "short", day: "numeric" });
  return (time.toDateString() === new Date().toDateString() ? "" : `${day}, `) + time.toLocaleTimeString("en-GB");
}
