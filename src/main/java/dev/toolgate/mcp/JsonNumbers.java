package dev.toolgate.mcp;

import com.google.common.primitives.Longs;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/** JSON has one kind of number, so {@code 2}, {@code 2.0} and {@code 2e0} are the same value. */
final class JsonNumbers {
    private JsonNumbers() {}

    /**
     * A Long if the number is whole and fits one, else a Double. Null if a double loses some of its digits: one server
     * would round it and another would not, so neither value can be judged.
     */
    static @Nullable Number parse(String text) {
        Long plain = Longs.tryParse(text);
        if (plain != null) {
            return plain;
        }
        double rounded = Double.parseDouble(text);
        if (rounded == 0) {
            return text.matches("-?[0.]++([eE].*)?") ? 0L : null;
        }
        if (Double.isInfinite(rounded)) {
            return null;
        }
        BigDecimal exact = new BigDecimal(text).stripTrailingZeros();
        BigDecimal error = exact.subtract(new BigDecimal(rounded)).abs();
        if (exact.scale() <= 0 && rounded >= -0x1p63 && rounded < 0x1p63) {
            return error.signum() == 0 ? exact.longValue() : null;
        }
        // No double is exactly 0.1, but one is right to the last digit written.
        return error.compareTo(exact.ulp()) < 0 ? rounded : null;
    }
}
