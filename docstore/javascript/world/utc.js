// Local time is UTC on every machine. V8 takes its zone from the system, so each local method is replaced.

const ISO_DAY = /^(\d{4}|[-+]\d{6})(-\d\d){0,2}$/;
const ISO_TIME_WITHOUT_ZONE = /^[-+\d]+T[\d:.]+$/i;
const ZONE = /(?<![a-z])(Z|UTC?|GMT|[ECMP][SD]T)(?![a-z])|:[\d.]+\s*([AP]M\s*)?[-+]\d/i;

const TIME_OF_DAY = /\d+:[\d:.]+\s*([AP]M\s*)?((UTC?|GMT)?\s*[-+][\d:]+)?|(UTC?|GMT)[-+][\d:]+/gi;
const DATE_PART = /\d+|(?<![a-z])(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)/gi;

/** V8 fills in the year of "Mar 5" and the day of "March 2024". MongoDB's engine gives an invalid date. */
function lacksOnePart(text) {
  return !/^(\d{4}|[-+]\d{6})-\d\d(T|$)/.test(text) && text.replace(TIME_OF_DAY, " ").match(DATE_PART)?.length === 2;
}

function parseDate(value) {
  const text = String(value);
  const withoutComments = text.replace(/\(.*?(\)|$)/g, " ");
  if (lacksOnePart(withoutComments)) return NaN;
  if (ISO_DAY.test(text) || ZONE.test(withoutComments)) return Date.parse(text);
  return Date.parse(ISO_TIME_WITHOUT_ZONE.test(text) ? `${text}Z` : `${withoutComments} UTC`);
}

function UtcDate(...parts) {
  if (!new.target) return new Date().toString();
  if (parts.length > 1) parts = [Date.UTC(...parts)];
  else if (typeof parts[0] === "string" || Array.isArray(parts[0]) || parts[0] instanceof String) {
    parts = [parseDate(parts[0])];
  }
  return new.target === UtcDate ? new Date(...parts) : Reflect.construct(Date, parts, new.target);
}

Object.defineProperties(UtcDate, { name: { value: "Date" }, prototype: { value: Date.prototype } });
define(UtcDate, { now: Date.now, UTC: Date.UTC, parse: parseDate });
define(world, { Date: UtcDate });

for (const part of ["Date", "Day", "FullYear", "Hours", "Milliseconds", "Minutes", "Month", "Seconds"]) {
  for (const verb of part === "Day" ? ["get"] : ["get", "set"]) {
    Date.prototype[verb + part] = Date.prototype[`${verb}UTC${part}`];
  }
}

/** Rearranges "Thu, 01 Jan 1970 00:00:00 GMT". An invalid date keeps its text. */
const inUtc = (date, form) => date.toUTCString().replace(/^(\w+), (\d+) (\w+) (\S+) (\S+) GMT$/, form);

define(Date.prototype, {
  constructor: UtcDate,
  getTimezoneOffset() { return Number.isNaN(this.getTime()) ? NaN : 0; },
  getYear() { return this.getUTCFullYear() - 1900; },
  setYear(year) { return this.setUTCFullYear(new Date(Date.UTC(year)).getUTCFullYear()); },
  toDateString() { return inUtc(this, "$1 $3 $2 $4"); },
  toTimeString() { return inUtc(this, "$5 GMT+0000 (UTC)"); },
  toString() { return inUtc(this, "$1 $3 $2 $4 $5 GMT+0000 (UTC)"); },
});
