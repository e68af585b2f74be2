package dev.toolgate.expression;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import tools.jackson.core.io.NumberOutput;

/** Writes finite doubles as Go's strconv does. A precision of -1 asks for the fewest digits that read back the same. */
final class GoNumbers {
    static final int DEFAULT_PRECISION = 6;

    private GoNumbers() {}

    /** The digits of a value's magnitude under the verb e, f or g. */
    static String unsigned(double value, char verb, int precision) {
        double magnitude = Math.abs(value);
        BigDecimal exact = precision < 0
                // Double.toString gives needless digits before Java 19.
                ? new BigDecimal(NumberOutput.toString(magnitude, true)).stripTrailingZeros()
                : new BigDecimal(magnitude);
        if (verb == 'f') {
            return (precision < 0 ? exact : exact.setScale(precision, RoundingMode.HALF_EVEN)).toPlainString();
        }
        int digits = precision < 0 ? exact.precision() : Math.max(1, verb == 'e' ? precision + 1 : precision);
        BigDecimal rounded =
                exact.round(new MathContext(digits, RoundingMode.HALF_EVEN)).stripTrailingZeros();
        int exponent = rounded.precision() - rounded.scale() - 1;
        if (verb == 'g' && exponent >= -4 && exponent < (precision < 0 ? DEFAULT_PRECISION : digits)) {
            return rounded.toPlainString();
        }
        BigDecimal mantissa = rounded.scaleByPowerOfTen(-exponent);
        return (verb == 'e' ? mantissa.setScale(digits - 1, RoundingMode.UNNECESSARY) : mantissa).toPlainString()
                + (exponent < 0 ? "e-" : "e+")
                + (Math.abs(exponent) < 10 ? "0" : "")
                + Math.abs(exponent);
    }

    static boolean isNegative(double value) {
        return Math.copySign(1, value) < 0;
    }

    static String json(double value) {
        double magnitude = Math.abs(value);
        boolean plain = magnitude == 0 || (magnitude >= 1e-6 && magnitude < 1e21);
        return (isNegative(value) ? "-" : "")
                + unsigned(value, plain ? 'f' : 'e', -1).replace("e-0", "e-");
    }
}
