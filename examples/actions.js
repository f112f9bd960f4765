// Count the actions in a JSON Lines log, by type of page.
//
// docstore map-reduce examples/actions.js examples/inputs/actions.jsonl

function map() {
  emit(this.page_type, 1);
}

function reduce(pageType, counts) {
  return Array.sum(counts);
}
