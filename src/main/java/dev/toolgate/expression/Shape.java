package dev.toolgate.expression;

import java.util.List;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** The static type of a value. */
sealed interface Shape {
    enum Plain implements Shape {
        STRING,
        INT,
        BOOL,
        ANY
    }

    record ListOf(Shape element) implements Shape {}

    /** Keys are always strings. */
    record MapOf(Shape element) implements Shape {}

    record Fields(String name, List<Member> members) implements Shape {
        @Nullable
        Member inTemplates(String wanted) {
            for (Member member : members) {
                if (wanted.equals(member.template())) {
                    return member;
                }
            }
            return null;
        }

        List<String> templateNames() {
            return members.stream()
                    .map(Member::template)
                    .filter(each -> !each.isEmpty())
                    .toList();
        }

        List<Member> inCel() {
            return members.stream().filter(member -> !member.cel().isEmpty()).toList();
        }
    }

    /**
     * A field, or a method that takes one string. A name is empty in a language that lacks the member.
     *
     * @param reader takes the facts and a method's argument
     */
    record Member(
            String template,
            String cel,
            Shape shape,
            CallerInfluence influence,
            boolean method,
            BiFunction<Facts, String, Object> reader) {
        Object read(Facts facts) {
            return reader.apply(facts, "");
        }

        Member influencedBy(CallerInfluence by) {
            return new Member(template, cel, shape, by, method, reader);
        }
    }
}
