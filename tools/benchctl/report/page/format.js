// Numbers as text. An unknown number (null) gives an empty string.

const ifKnown = format => (value, ...rest) => value == null ? '' : format(value, ...rest);

const whole = ifKnown(value => value.toLocaleString('en-US'));
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? '' : 's'}`;
const brief =
    ifKnown(value => Number.isInteger(value) ? whole(value) : String(Number(value.toPrecision(4))));
const withUnit = ifKnown((value, unit) => `${brief(value)} ${unit}`.trim());
const percent = ifKnown((fraction, digits = 1) => `${(100 * fraction).toFixed(digits)}%`);

/** Divides by `base` until the value suits one of `units`. `trim` suits an axis's ticks. */
function scaled(value, base, units, digits, trim) {
  let step = 0;
  for (; step + 1 < units.length && Math.abs(value.toPrecision(digits)) >= base; ++step) {
    value /= base;
  }
  const text = value.toPrecision(digits);
  return `${trim || text.includes('e') ? Number(text) : text} ${units[step]}`;
}

const time = ifKnown((ns, trim) => scaled(ns, 1000, ['ns', 'µs', 'ms', 's'],
    trim ? 6 : 4, trim));
const bytes = ifKnown(count => scaled(count, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB'], 4, true));
const rate = ifKnown((value, unit, trim) =>
    scaled(value, 1000, ['', 'k', 'M', 'G', 'T', 'P', 'E'].map(prefix => prefix + unit), 3, trim));

/** A metric or a counter, with a prefix if its unit is known to take one. */
const figureText = (value, unit) =>
    unit === 'B' ? bytes(value) : unit === 'B/s' ? rate(value, unit) : withUnit(value, unit);

/** A round binary number is written as the command line takes it: 64Mi. */
function axisValue(value) {
  if (typeof value !== 'number') return value;
  const step = [4, 3, 2, 1].find(power => value !== 0 && value % 1024 ** power === 0);
  const round = step && value % 1000 !== 0;
  return round ? `${value / 1024 ** step}${' KMGT'[step]}i` : String(value);
}

const axesText = axes => axes.map(([name, value]) => `${name}=${axisValue(value)}`).join('  ');

const hasInterval = figure => figure?.ci_low != null && figure.ci_high != null;
const relativeError = figure =>
    hasInterval(figure) ? (figure.ci_high - figure.estimate) / figure.estimate : null;
const span = (figure, format) =>
    hasInterval(figure) ? `${format(figure.ci_low)} to ${format(figure.ci_high)}` : '';
const withInterval = (figure, format) =>
    format(figure.estimate) + (hasInterval(figure) ? ` (${span(figure, format)})` : '');

const change = ratio => `${ratio < 0.9995 ? '−' : '+'}${percent(Math.abs(ratio - 1))}`;
const times = ratio => `${ratio.toFixed(3)}×`;
const date = started => started?.replace(/T(\d\d:\d\d).*Z/, ' $1 UTC');
