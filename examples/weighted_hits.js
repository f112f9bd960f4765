// Daily hits, where a hit on index between four and five in the morning counts five times.
//   docstore map-reduce examples/weighted_hits.js access.log

function map() {
  var date = this.date;
  var key = { resource: this.resource, year: date.getFullYear(), month: date.getMonth(), day: date.getDate() };
  emit(key, { count: this.resource === "index" && date.getHours() === 4 ? 5 : 1 });
}

function reduce(key, values) {
  return { count: Array.sum(values.map((value) => value.count)) };
}
