package dev.toolgate.expression;

import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A guard's CEL condition over {@code pod}, {@code request}, and either {@code args} and {@code tool} or {@code body}. */
public final class ArgumentRule implements Compiled {
    private final String source;
    private final CelProgram program;
    private final CelReads reads;

    private ArgumentRule(String source, CelEnvironment environment, String json) {
        this.source = source;
        this.program = environment.compile(source, Shape.Plain.BOOL);
        this.reads = program.reads(json);
    }

    /** Throws an {@link IllegalArgumentException} that says what is wrong. */
    public static ArgumentRule compile(String source) {
        return new ArgumentRule(source, GuardEnvironment.CEL, "args");
    }

    /** As {@link #compile}, for a rule whose arguments are the members of the whole body. */
    public static ArgumentRule compileOverBody(String source) {
        return new ArgumentRule(source, GuardEnvironment.OVER_BODY.get(), "body");
    }

    /** The keys that it may read in the arguments, at any depth. */
    public Set<String> keys() {
        return reads.keys();
    }

    /** Whether it uses the arguments as a whole, and so may read any of them. */
    public boolean readsAllArguments() {
        return reads.whole();
    }

    /** Whether its result is the same for every call of one tool by one Pod. */
    public boolean ignoresTheCall() {
        return !reads.variables().contains("args") && !reads.variables().contains("request");
    }

    /** {@code arguments} holds JSON values. No error quotes one. Few rules read {@code facts}, which are costly to make. */
    public boolean holds(String tool, Map<String, ?> arguments, Supplier<Facts> facts) throws ExpressionException {
        try {
            Object result = program.run(name -> switch (name) {
                case "args", "body" -> Optional.of(GuardEnvironment.toCel(arguments));
                case "tool" -> Optional.of(tool);
                default -> Cel.variable(Place.COMMON, name, facts.get());
            });
            return Boolean.TRUE.equals(result);
        } catch (Failure failure) {
            throw failure.report(Place.CREDENTIAL);
        }
    }

    @Override
    public long weight() {
        return program.weight();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof ArgumentRule that && source.equals(that.source);
    }

    @Override
    public int hashCode() {
        return source.hashCode();
    }

    @Override
    public String toString() {
        return source;
    }
}
