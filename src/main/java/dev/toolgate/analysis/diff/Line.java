package dev.toolgate.analysis.diff;

import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.syntax.Location;

/**
 * A place in one version of the policy.
 *
 * @param part such as {@code rule read-only}; empty for the object as a whole
 */
record Line(Side side, Location location, ObjectId object, String part) {
    enum Side {
        OLD,
        NEW
    }

    String what() {
        return object + (part.isEmpty() ? "" : ", " + part);
    }

    @Override
    public String toString() {
        return location + " " + what();
    }
}
