package dev.toolgate.expression;

import com.google.common.collect.Sets;
import dev.cel.common.CelAbstractSyntaxTree;
import dev.cel.common.ast.CelConstant;
import dev.cel.common.ast.CelExpr;
import dev.cel.common.ast.CelExpr.ExprKind.Kind;
import dev.cel.common.navigation.CelNavigableAst;
import dev.cel.common.navigation.CelNavigableExpr;
import java.util.HashSet;
import java.util.Set;

/**
 * What an expression reads, as far as its text shows.
 *
 * @param keys the names that it selects, indexes with or looks for
 * @param whole whether it uses the given variable in any other way than with a constant key
 */
record CelReads(Set<String> variables, Set<String> keys, boolean whole) {
    private static final String INDEX = "_[_]";

    static CelReads of(CelAbstractSyntaxTree tree, String variable) {
        Set<String> variables = new HashSet<>();
        Set<String> keys = new HashSet<>();
        Set<String> texts = new HashSet<>();
        boolean whole = false;
        boolean iterates = false;
        for (CelNavigableExpr node :
                CelNavigableAst.fromAst(tree).getRoot().allNodes().toList()) {
            CelExpr expr = node.expr();
            CelExpr parent = node.parent().map(CelNavigableExpr::expr).orElse(expr);
            iterates |= expr.getKind() == Kind.COMPREHENSION;
            if (expr.getKind() == Kind.SELECT) {
                keys.add(expr.select().field());
            } else if (isText(expr)) {
                (calls(parent, INDEX) || calls(parent, "@in") ? keys : texts)
                        .add(expr.constant().stringValue());
            } else if (expr.getKind() == Kind.IDENT) {
                variables.add(expr.ident().name());
                boolean keyed = parent.getKind() == Kind.SELECT
                        || (calls(parent, INDEX) && isText(parent.call().args().get(1)));
                whole |= expr.ident().name().equals(variable) && !keyed;
            }
        }
        // If the expression can iterate over an object's keys, any string literal in it may be compared with a key.
        return new CelReads(
                Set.copyOf(variables), Set.copyOf(whole || iterates ? Sets.union(keys, texts) : keys), whole);
    }

    private static boolean isText(CelExpr expr) {
        return expr.getKind() == Kind.CONSTANT && expr.constant().getKind() == CelConstant.Kind.STRING_VALUE;
    }

    private static boolean calls(CelExpr expr, String function) {
        return expr.getKind() == Kind.CALL && expr.call().function().equals(function);
    }
}
