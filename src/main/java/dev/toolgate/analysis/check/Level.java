package dev.toolgate.analysis.check;

import com.google.common.base.Ascii;

/** How much a finding matters. The names are also SARIF's. */
enum Level {
    ERROR(2),
    WARNING(1),
    NOTE(0);

    final int exitCode;

    Level(int exitCode) {
        this.exitCode = exitCode;
    }

    @Override
    public String toString() {
        return Ascii.toLowerCase(name());
    }
}
