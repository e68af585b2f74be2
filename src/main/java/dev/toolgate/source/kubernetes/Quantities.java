package dev.toolgate.source.kubernetes;

import io.fabric8.kubernetes.api.model.Quantity;

/** Kubernetes' amounts, such as {@code 64Mi}. */
public final class Quantities {
    private Quantities() {}

    public static String larger(String one, String other) {
        return new Quantity(one).compareTo(new Quantity(other)) < 0 ? other : one;
    }
}
