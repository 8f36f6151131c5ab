// Graphics small enough for a table cell, made of boxes.

const share = (value, full) => `${100 * value / full}%`;

/** A bar from zero, with a whisker for the interval and perhaps a reference mark. */
function bar(figure, full, fill, mark) {
  return h('div.bar',
      h('i.fill', {style: {width: share(figure.estimate, full), background: fill}}),
      hasInterval(figure) && h('i.whisker', {style: {
        left: share(figure.ci_low, full), width: share(figure.ci_high - figure.ci_low, full)}}),
      mark && h('i.mark', {style: {left: share(mark, full)}}));
}

const upperEnd = figure => figure.ci_high ?? figure.estimate;

/**
 * Bins samples, setting aside far outliers, which would squeeze the rest into one bin. Samples on
 * a timer's ticks get a bin for each tick, so that no false gaps appear.
 */
function binned(samples, maxBins) {
  const sorted = samples.filter(Number.isFinite).sort((a, b) => a - b);
  const tail = Math.floor(sorted.length / 10);
  const [first, last] = [sorted[tail], sorted.at(-1 - tail)];
  const reach = 3 * (last - first) || 0.05 * last;
  const kept = sorted.filter(ns => ns >= first - reach && ns <= last + reach);
  const range = kept.at(-1) - kept[0];
  const tick = smallest(distinct(kept).map((ns, i, all) => i ? ns - all[i - 1] : Infinity));
  const ticksPerBin =
      Math.ceil(range / tick / Math.min(maxBins - 1, 2.5 * Math.sqrt(kept.length)));
  const width = range > 0 ? tick * ticksPerBin : 1;
  const from = kept[0] - Math.min(tick, width) / 2;
  const used = Math.floor((kept.at(-1) - from) / width) + 1;
  const margin = Math.max(0, Math.ceil((9 - used) / 2));
  const counts = new Array((used || 0) + 2 * (margin || 0)).fill(0);
  for (const ns of kept) ++counts[margin + Math.floor((ns - from) / width)];
  const low = from - margin * width;
  return {counts, width, low, high: low + counts.length * width,
          outliers: sorted.length - kept.length};
}

function histogram(bins, fill, labelled) {
  const tallest = largest(bins.counts);
  const middle = i => time(bins.low + (i + 0.5) * bins.width);
  return h('div.histogram', bins.counts.map((count, i) => h('i', {
    title: labelled ? `${counted(count, 'sample')} near ${middle(i)}` : '',
    style: {height: share(count, tallest), background: fill},
  })));
}

const backendTag = name => h('span.key', h('i', {style: {background: backendColor(name)}}), name);

function statusBadge(result) {
  return result.status !== 'ok' &&
      badge(result.status === 'failed' ? 'bad' : 'plain', result.status, result.message ?? '');
}

const warningMark = result => result.warnings.length > 0 &&
    badge('warn', '!', result.warnings.map(w => `${w.code}: ${w.message}`).join('\n'));

const caseName = result => h('span.name', h('b', result.benchmark), ' ',
    h('span.muted', joined(axesText(result.axes), placeText(result))));
