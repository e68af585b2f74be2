package dev.toolgate.sandbox.doctor;

import com.google.common.base.Ascii;
import org.jspecify.annotations.Nullable;

/** The result of one check, and how to fix it. */
record Check(
        Question question,
        Status status,
        String detail,
        @Nullable String fix) {
    /** In the order in which they are answered. */
    enum Question {
        GATEWAY("Does my traffic pass the gateway?"),
        IDENTITY("Who does it think I am?"),
        CA("Is the CA trusted?"),
        POLICY("Is this URL inspected and under a tool policy?"),
        TOOL("Does the gateway refuse a made-up tool?"),
        DIRECT("Can I reach the same host directly?"),
        PRIVILEGES("Do I have root, NET_ADMIN, NET_RAW or SYS_ADMIN?");

        final String text;

        Question(String text) {
            this.text = text;
        }

        Check ok(String detail) {
            return new Check(this, Status.OK, detail, null);
        }

        Check skipped(String why) {
            return new Check(this, Status.SKIPPED, why, null);
        }

        Check warn(String detail, String fix) {
            return new Check(this, Status.WARN, detail, fix);
        }

        Check fail(String detail, String fix) {
            return new Check(this, Status.FAIL, detail, fix);
        }
    }

    enum Status {
        OK,
        SKIPPED,
        WARN,
        FAIL
    }

    static String code(Enum<?> constant) {
        return Ascii.toLowerCase(constant.name());
    }
}
