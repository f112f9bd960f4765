// NumberDecimal holds the 128 bits of an IEEE 754 decimal. It has no arithmetic, in MongoDB either.

const DECIMAL_DIGITS = 34;
const DECIMAL_MIN_EXPONENT = -6176;
const DECIMAL_MAX_EXPONENT = 6111;
const DECIMAL_INFINITY = 0x1en;
const DECIMAL_NAN = 0x1fn;

function NumberDecimal(value = "0") {
  if (value instanceof NumberDecimal) return wrap(NumberDecimal, value[CONTENT]);
  if (value instanceof NumberLong || value instanceof NumberInt) value = String(value[CONTENT]);
  if (typeof value === "number") value = value === 0 ? "0" : value.toExponential(14);
  demand(typeof value === "string", "NumberDecimal takes text or a number");
  return wrap(NumberDecimal, parseDecimal(value));
}

defineType(NumberDecimal, Type.DECIMAL, {
  toString() { return `NumberDecimal("${formatDecimal(this[CONTENT])}")`; },
  toJSON() { return { $numberDecimal: formatDecimal(this[CONTENT]) }; },
});

function parseDecimal(text) {
  const sign = text.startsWith("-") ? 1n << 127n : 0n;
  if (/^[-+]?nan$/i.test(text)) return DECIMAL_NAN << 122n;
  if (/^[-+]?inf(inity)?$/i.test(text)) return sign | (DECIMAL_INFINITY << 122n);
  const parts = /^[-+]?(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([-+]?\d+))?$/i.exec(text);
  demand(parts, `${text} is not a decimal number`);
  const [, whole, fraction = "", power = "0"] = parts;
  const digits = (whole + fraction).replace(/^0+/, "");
  const written = Number(power) - fraction.length;
  // The exponent may move only by adding or dropping zeros.
  const shortest = written + Math.max(0, digits.length - DECIMAL_DIGITS);
  const exponent = Math.min(Math.max(shortest, DECIMAL_MIN_EXPONENT), DECIMAL_MAX_EXPONENT);
  const length = digits ? digits.length + written - exponent : 0;
  const fits = length >= 0 && length <= DECIMAL_DIGITS && /^0*$/.test(digits.slice(length));
  demand(fits, `a NumberDecimal cannot hold ${text} exactly`);
  const coefficient = BigInt(digits.slice(0, length).padEnd(length, "0"));
  return sign | (BigInt(exponent - DECIMAL_MIN_EXPONENT) << 113n) | coefficient;
}

function formatDecimal(bits) {
  const sign = bits >> 127n ? "-" : "";
  const special = (bits >> 122n) & 0x1fn;
  if (special === DECIMAL_NAN) return "NaN";
  if (special === DECIMAL_INFINITY) return sign + "Infinity";
  const exponent = Number((bits >> 113n) & 0x3fffn) + DECIMAL_MIN_EXPONENT;
  const digits = String(BigInt.asUintN(113, bits));
  const magnitude = exponent + digits.length - 1;
  if (exponent === 0) return sign + digits;
  if (exponent < 0 && magnitude >= -6) {
    const padded = digits.padStart(1 - exponent, "0");
    return `${sign}${padded.slice(0, exponent)}.${padded.slice(exponent)}`;
  }
  const fraction = digits.length > 1 ? "." + digits.slice(1) : "";
  return `${sign}${digits[0]}${fraction}E${magnitude < 0 ? "" : "+"}${magnitude}`;
}

define(world, { NumberDecimal });
