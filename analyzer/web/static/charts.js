// Draws each <canvas data-chart>. Chart.js paints text on the canvas, so no label can become markup.
"use strict";

// Okabe-Ito colours, each with its own dash so that colour is never the only difference.
const STROKES = [
  ["#0072b2", []],
  ["#e69f00", [7, 4]],
  ["#009e73", [2, 3]],
  ["#cc79a7", [10, 3, 2, 3]],
];
const OUTAGE = "rgba(86, 100, 115, 0.18)";

Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
Chart.defaults.color = "#566473";
Chart.defaults.borderColor = "#efeee9";
Chart.defaults.animation = false;

function line({ label, values }, place) {
  const [colour, dash] = STROKES[place % STROKES.length];
  return {
    type: "line",
    label,
    data: values,
    borderColor: colour,
    backgroundColor: colour,
    borderDash: dash,
    borderWidth: place ? 2 : 2.5,
    // A value between two breaks has no line to show it.
    pointRadius: values.map((_, at) => ((values[at - 1] ?? values[at + 1] ?? null) === null ? 4 : 0)),
    // The legend takes the first point's style.
    pointStyle: values.map((value, at) => (at === 0 && (value === null || (values[1] ?? null) !== null) ? "line" : "circle")),
    cubicInterpolationMode: "monotone",
  };
}

// A full-height bar behind each period that is not wholly covered.
function shading(outages) {
  return {
    type: "bar",
    label: "Missing or incomplete",
    data: outages.map((text) => (text ? 1 : null)),
    yAxisID: "outage",
    backgroundColor: OUTAGE,
    barPercentage: 1,
    categoryPercentage: 1,
    pointStyle: "rect",
    order: 1,
    tooltip: { callbacks: { label: (item) => outages[item.dataIndex] } },
  };
}

for (const canvas of document.querySelectorAll("canvas[data-chart]")) {
  const { labels, series, outages, x_title, y_title } = JSON.parse(canvas.dataset.chart);
  const shaded = outages.some(Boolean) ? [shading(outages)] : [];
  new Chart(canvas, {
    data: { labels, datasets: [...series.map(line), ...shaded] },
    options: {
      maintainAspectRatio: false,
      interaction: { mode: "index", intersect: false },
      plugins: {
        legend: { align: "end", labels: { usePointStyle: true, pointStyleWidth: 26 } },
        tooltip: { filter: (item) => item.raw !== null },
      },
      scales: {
        x: {
          title: { display: true, text: x_title },
          grid: { display: false },
          ticks: { maxRotation: 0, autoSkipPadding: 28 },
        },
        y: {
          title: { display: true, text: y_title },
          beginAtZero: true,
          ticks: { precision: 0, maxTicksLimit: 6 },
        },
        outage: { axis: "y", display: false, min: 0, max: 1 },
      },
    },
  });
}
