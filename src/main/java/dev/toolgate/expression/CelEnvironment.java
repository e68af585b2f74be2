package dev.toolgate.expression;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import dev.cel.common.CelAbstractSyntaxTree;
import dev.cel.common.CelFunctionDecl;
import dev.cel.common.CelIssue;
import dev.cel.common.CelOptions;
import dev.cel.common.CelOverloadDecl;
import dev.cel.common.CelValidationException;
import dev.cel.common.ast.CelExpr;
import dev.cel.common.navigation.CelNavigableAst;
import dev.cel.common.types.CelKind;
import dev.cel.common.types.CelType;
import dev.cel.common.types.CelTypeProvider;
import dev.cel.common.types.CelTypes;
import dev.cel.common.types.ListType;
import dev.cel.common.types.MapType;
import dev.cel.common.types.SimpleType;
import dev.cel.common.types.StructType;
import dev.cel.common.values.NullValue;
import dev.cel.compiler.CelCompiler;
import dev.cel.compiler.CelCompilerBuilder;
import dev.cel.compiler.CelCompilerFactory;
import dev.cel.extensions.CelExtensions;
import dev.cel.parser.CelStandardMacro;
import dev.cel.runtime.CelEvaluationException;
import dev.cel.runtime.CelFunctionBinding;
import dev.cel.runtime.CelRuntime;
import dev.cel.runtime.CelRuntimeFactory;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** CEL with a set of variables and functions, beside the extensions that every expression has. */
final class CelEnvironment {
    private static final CelOptions OPTIONS = CelOptions.current()
            .enableHeterogeneousNumericComparisons(true)
            .maxExpressionCodePointSize(Budget.MAX_SOURCE)
            .maxParseRecursionDepth(100)
            .build();
    private static final int MAX_TERMS = 4000;
    private static final int MAX_COMPUTED_MAPS = 6;
    private static final Set<CelKind> NOT_JSON =
            Set.of(CelKind.BYTES, CelKind.TIMESTAMP, CelKind.DURATION, CelKind.TYPE);
    static final Helper JSON_DECODE = new Helper(
            CelFunctionDecl.newFunctionDeclaration(
                    "json.decode", CelOverloadDecl.newGlobalOverload("json_decode", SimpleType.DYN, SimpleType.STRING)),
            CelFunctionBinding.from(
                    "json_decode", String.class, text -> requireNonNull(Json.read(text, NullValue.NULL_VALUE))));
    private static final Map<Place, CelEnvironment> PLACES = new EnumMap<>(Place.class);

    /** A function of Toolgate's own. */
    record Helper(CelFunctionDecl declaration, CelFunctionBinding binding) {}

    private final CelCompiler compiler;
    private final CelRuntime runtime;

    /** A variable whose shape is {@link Shape.Fields} has checked field names, and is a Map when evaluated. */
    @SuppressWarnings("deprecation") // CelCosts is built on the order in which this runtime reports values.
    CelEnvironment(Map<String, Shape> variables, List<Helper> helpers) {
        Map<String, CelType> structs = new HashMap<>();
        CelCompilerBuilder builder = CelCompilerFactory.standardCelCompilerBuilder();
        variables.forEach((name, shape) -> builder.addVar(name, typeOf(shape, structs)));
        compiler = builder.setOptions(OPTIONS)
                .setTypeProvider(new Structs(ImmutableMap.copyOf(structs)))
                .setStandardMacros(CelStandardMacro.STANDARD_MACROS)
                .addLibraries(
                        CelExtensions.bindings(), CelExtensions.strings(), CelExtensions.sets(), CelExtensions.lists())
                .addFunctionDeclarations(
                        helpers.stream().map(Helper::declaration).toList())
                .build();
        runtime = CelRuntimeFactory.legacyCelRuntimeBuilder()
                .setOptions(OPTIONS)
                .addLibraries(CelExtensions.strings(), CelExtensions.sets(), CelExtensions.lists())
                .addFunctionBindings(helpers.stream().map(Helper::binding).toList())
                .build();
    }

    static synchronized CelEnvironment of(Place place) {
        return PLACES.computeIfAbsent(
                place,
                unused -> new CelEnvironment(
                        Variables.in(place).inCel().stream()
                                .collect(Collectors.toMap(Shape.Member::cel, Shape.Member::shape)),
                        List.of(JSON_DECODE)));
    }

    CelProgram compile(String source, Shape result) {
        try {
            CelAbstractSyntaxTree parsed = compiler.parse(source).getAst();
            long weight = source.length() + checkingWeight(parsed);
            CelAbstractSyntaxTree tree = compiler.check(parsed).getAst();
            CelType wanted = typeOf(result, new HashMap<>());
            if (!fits(tree.getResultType(), wanted)) {
                throw Failure.invalid(
                        1,
                        "the result is " + CelTypes.format(tree.getResultType()) + ", but must be "
                                + (result == Shape.Plain.ANY ? "a JSON value" : CelTypes.format(wanted)));
            }
            return new CelProgram(tree, runtime.createProgram(tree), weight);
        } catch (CelValidationException e) {
            CelIssue first = e.getErrors().get(0);
            throw Failure.invalid(
                    Math.max(1, first.getSourceLocation().getLine()),
                    first.getMessage().replace(" (in container '')", ""));
        } catch (CelEvaluationException e) {
            throw Failure.invalid(1, String.valueOf(e.getMessage()));
        }
    }

    /** The type checker's work grows with the square of the terms. Refuses what would keep it busy for long. */
    private static long checkingWeight(CelAbstractSyntaxTree parsed) {
        List<CelExpr> terms = CelNavigableAst.fromAst(parsed)
                .getRoot()
                .allNodes()
                .map(node -> node.expr())
                .filter(expr -> !isConstant(expr))
                .toList();
        if (terms.size() > MAX_TERMS) {
            throw Failure.invalid(1, "the expression has more than " + MAX_TERMS + " terms that are not constants");
        }
        // Each {x: x} can double the size of a type.
        long maps = terms.stream()
                .filter(expr -> !expr.mapOrDefault().entries().stream().allMatch(entry -> isConstant(entry.key())))
                .count();
        if (maps > MAX_COMPUTED_MAPS) {
            throw Failure.invalid(1, "more than " + MAX_COMPUTED_MAPS + " maps have a key that is not a constant");
        }
        return (long) terms.size() * terms.size() / 100;
    }

    private static boolean isConstant(CelExpr expr) {
        return expr.getKind() == CelExpr.ExprKind.Kind.CONSTANT;
    }

    private static boolean fits(CelType actual, CelType wanted) {
        if (actual instanceof ListType list && wanted instanceof ListType wantedList) {
            return fits(list.elemType(), wantedList.elemType());
        }
        return wanted.kind() == CelKind.DYN
                ? !NOT_JSON.contains(actual.kind())
                : actual.kind() == CelKind.DYN || actual.kind() == wanted.kind();
    }

    /** Adds each struct within the shape to {@code structs}. */
    private static CelType typeOf(Shape shape, Map<String, CelType> structs) {
        if (shape instanceof Shape.ListOf list) {
            return ListType.create(typeOf(list.element(), structs));
        }
        if (shape instanceof Shape.MapOf map) {
            return MapType.create(SimpleType.STRING, typeOf(map.element(), structs));
        }
        if (shape instanceof Shape.Fields fields) {
            ImmutableMap<String, CelType> types = fields.inCel().stream()
                    .collect(ImmutableMap.toImmutableMap(Shape.Member::cel, member -> typeOf(member.shape(), structs)));
            CelType struct = StructType.create(
                    "toolgate." + fields.name(), types.keySet(), name -> Optional.ofNullable(types.get(name)));
            structs.put(struct.name(), struct);
            return struct;
        }
        return switch ((Shape.Plain) shape) {
            case STRING -> SimpleType.STRING;
            case INT -> SimpleType.INT;
            case BOOL -> SimpleType.BOOL;
            case ANY -> SimpleType.DYN;
        };
    }

    private record Structs(ImmutableMap<String, CelType> byName) implements CelTypeProvider {
        @Override
        public ImmutableList<CelType> types() {
            return byName.values().asList();
        }

        @Override
        public Optional<CelType> findType(String name) {
            return Optional.ofNullable(byName.get(name));
        }
    }
}
