package dev.toolgate.sqlite;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A database's file is not what SQLite wrote, so trying again will not help. */
public final class DamagedException extends IOException {
    DamagedException(String name, @Nullable String how) {
        super(name + " is damaged: " + how);
    }
}
