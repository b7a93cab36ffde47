// A number as a person writes it: digits x 10^exponent. Sums and products are exact.
class Decimal {
  constructor(digits, exponent) {
    this.digits = digits;
    this.exponent = exponent;
  }

  // The shortest decimal that gives this float.
  static of(number) {
    const [mantissa, exponent] = number.toExponential().split("e");
    const places = (mantissa.split(".")[1] ?? "").length;
    return new Decimal(BigInt(mantissa.replace(".", "")), Number(exponent) - places);
  }

  times(other) {
    return new Decimal(this.digits * other.digits, this.exponent + other.exponent);
  }

  plus(other) {
    const [fine, coarse] = this.exponent < other.exponent ? [this, other] : [other, this];
    return new Decimal(fine.digits + coarse.digits * 10n ** BigInt(coarse.exponent - fine.exponent), fine.exponent);
  }

  minus(other) {
    return this.plus(new Decimal(-other.digits, other.exponent));
  }

  get sign() {
    return Math.sign(Number(this.digits));
  }

  get number() {
    return Number(this.toString());
  }

  // The same text for the same value.
  toString() {
    const text = String(this.digits), significant = text.replace(/0+$/, "");
    return this.digits ? `${significant}e${this.exponent + text.length - significant.length}` : "0";
  }
}
