// Plots of y against x, drawn by Chart.js where it was embedded, and always offered as a table.
//
// An axis is {title, format, log, ticks, zero, margin}; only the first two are required. A linear
// axis reaches to zero if `zero`, and past its values by at least the fraction `margin` of them.
// A series is {label, color, line, guide, crowded, points}. A guide is a dashed line without
// markers, and a crowded series is drawn without its intervals.
// A point is {x, estimate, ci_low, ci_high, note, tag, flag}: a note shows on hovering, a tag is
// written beside the point, and a flag is 'bad' or 'good'.

const canPlot = typeof Chart !== 'undefined';

/** A canvas cannot read `var(--name)`. */
const resolved = variable =>
    getComputedStyle(document.documentElement).getPropertyValue(variable.slice(4, -1)).trim();

const decorations = {
  id: 'decorations',
  beforeDatasetDraw({ctx, data, scales}, {index}) {
    const dataset = data.datasets[index];
    ctx.save();
    ctx.strokeStyle = dataset.borderColor;
    ctx.lineWidth = 1.25;
    ctx.beginPath();
    for (const point of dataset.crowded ? [] : dataset.data.filter(hasInterval)) {
      const x = scales.x.getPixelForValue(point.x);
      const ends = [point.ci_low, point.ci_high].map(y => scales.y.getPixelForValue(y));
      ctx.moveTo(x, ends[0]);
      ctx.lineTo(x, ends[1]);
      for (const y of ends) {
        ctx.moveTo(x - 4, y);
        ctx.lineTo(x + 4, y);
      }
    }
    ctx.stroke();
    ctx.restore();
  },
  /** A tag goes under its point, or over a guide, and moves on until it is clear of the others. */
  afterDatasetsDraw({ctx, data, scales, chartArea}) {
    ctx.save();
    ctx.fillStyle = resolved('var(--muted)');
    ctx.font = `11px ${Chart.defaults.font.family}`;
    const placed = [];
    for (const {guide, data: points} of [...data.datasets].reverse()) {
      for (const {x, y, tag} of points.filter(point => point.tag)) {
        const {width} = ctx.measureText(tag);
        const at = scales.x.getPixelForValue(x);
        const left = guide || at + 9 + width > chartArea.right ? at - 9 - width : at + 9;
        let base = scales.y.getPixelForValue(y) + (guide ? -5 : 10);
        const collides = other => Math.abs(other.base - base) < 12 &&
            left < other.left + other.width && other.left < left + width;
        while (placed.some(collides)) base += 4;
        placed.push({left, width, base});
        ctx.fillText(tag, left, base);
      }
    }
    ctx.restore();
  },
};

/** 1, 2 and 5 times the powers of ten, or only the powers where that would be a crowd. */
function logTicks(min, max) {
  const ticks = [];
  for (let power = Math.floor(Math.log10(min)); 10 ** power <= max; ++power) {
    ticks.push(...(max / min > 500 ? [1] : [1, 2, 5]).map(factor => factor * 10 ** power));
  }
  return ticks.filter(tick => tick >= min && tick <= max);
}

const shortened = text => text.length > 20 ? `${text.slice(0, 8)}…${text.slice(-11)}` : text;

function scaleFor(axis, values) {
  const [low, high] = [smallest(values), largest(values)];
  const padding = axis.ticks ? 0.04 : 0.08;
  const scale = {
    type: axis.log ? 'logarithmic' : 'linear',
    title: {display: true, text: axis.title, color: resolved('var(--muted)')},
    grid: {color: resolved('var(--grid)'), drawBorder: false, tickColor: 'transparent'},
    ticks: {color: resolved('var(--muted)'), maxRotation: 40, autoSkipPadding: 8,
            maxTicksLimit: axis.log || axis.ticks ? undefined : 7,
            callback: value => shortened(axis.format(value, true))},
  };
  if (axis.log) {
    const room = Math.max((high / low) ** padding, axis.ticks ? 1.05 : 1.6);
    Object.assign(scale, {min: low / room, max: high * room});
  } else if (axis.ticks) {
    const room = Math.max((high - low) * padding, (high - low) / axis.ticks.length / 3) || 1;
    Object.assign(scale, {min: low - room, max: high + room});
  } else {
    const room = Math.max((high - low) * padding, high * (axis.margin ?? 0.0005));
    Object.assign(scale, {
      suggestedMin: axis.zero ? Math.min(0, low) : low - Math.min(room, Math.abs(low)),
      suggestedMax: high + room,
    });
  }
  const ticks = axis.ticks ?? (axis.log && logTicks(scale.min, scale.max));
  if (ticks) scale.afterBuildTicks = built => built.ticks = ticks.map(value => ({value}));
  return scale;
}

function datasetFor({label, color, line, guide, crowded, points}) {
  const plain = resolved(color);
  const flags = {bad: resolved('var(--bad)'), good: resolved('var(--good)')};
  const radius = guide ? 0 : points.length > 60 ? 2 : line || crowded ? 3 : 4.5;
  return {
    label,
    guide,
    crowded,
    order: guide ? 0 : 1,
    data: points.map(point => ({...point, y: point.estimate})),
    showLine: Boolean(line || guide),
    borderColor: plain,
    backgroundColor: plain,
    borderWidth: guide ? 1.25 : 2,
    borderDash: guide ? [5, 4] : [],
    pointBorderWidth: 0,
    pointBackgroundColor: points.map(point => flags[point.flag] ?? plain),
    pointRadius: points.map(point => point.flag ? 8 : radius),
    pointStyle: points.map(point => point.flag ? 'triangle' : 'circle'),
    pointRotation: points.map(point => point.flag === 'good' ? 180 : 0),
    pointHitRadius: 10,
  };
}

function draw(canvas, x, y, series) {
  const points = series.flatMap(one => one.points);
  const heights = points.flatMap(p => hasInterval(p) ? [p.ci_low, p.ci_high] : p.estimate);
  const describe = ({dataset, raw}) => joined(dataset.label, withInterval(raw, y.format), raw.note);
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  new Chart(canvas, {
    type: 'scatter',
    data: {datasets: series.map(datasetFor)},
    plugins: [decorations],
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: {mode: 'nearest'},
      scales: {x: scaleFor(x, points.map(p => p.x)), y: scaleFor(y, heights)},
      plugins: {
        legend: {display: false},
        tooltip: {callbacks: {
          title: ([{raw}]) => `${x.title}: ${x.format(raw.x)}`,
          label: describe,
        }},
      },
    },
  });
}

function plotTable(x, y, series) {
  const rows = series.flatMap(one => one.points.map(point => [one, point]));
  return table(['', x.title, y.title, '95% interval'], rows, ([one, point]) =>
      [joined(one.label, point.note), x.format(point.x), y.format(point.estimate),
       span(point, y.format)]);
}

function plot(x, y, series) {
  if (!canPlot) return plotTable(x, y, series);
  const canvas = h('canvas', {role: 'img', ariaLabel: `${y.title} against ${x.title}`});
  queueMicrotask(() => canvas.isConnected && draw(canvas, x, y, series));
  const legend = series.filter(one => one.label).map(({guide, color, label}) =>
      h(guide ? 'span.key.guide' : 'span.key', h('i', {style: {background: color}}), label));
  return h('figure', h('div.plot', canvas), h('figcaption', legend),
      disclosure('Data', () => plotTable(x, y, series)));
}

/** Chart.js holds on to a chart until it is told to let go. */
function releasePlots() {
  if (!canPlot) return;
  for (const chart of Object.values(Chart.instances)) {
    if (!chart.canvas.isConnected) chart.destroy();
  }
}
