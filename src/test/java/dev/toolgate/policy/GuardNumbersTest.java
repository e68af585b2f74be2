package dev.toolgate.policy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.net.Body;
import dev.toolgate.stage.Stage;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GuardNumbersTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            args.n % 2 == 0 && args.n == 2         | 2.0                   | no_rule_matched
            args.n % 2 == 0 && args.n == 2         | 2e0                   | no_rule_matched
            args.n % 2 == 0 && args.n == 2         | 200e-2                | no_rule_matched
            args.n % 2 == 0                        | 3.0                   | argument_denied
            args.n % 2 == 0                        | 2.5                   | argument_denied
            args.n[0] % 2 == 0                     | [2.0]                 | no_rule_matched
            args.n == 0                            | -0.0e99999999999      | no_rule_matched
            args.n <= 1.5                          | 1.0                   | no_rule_matched
            args.n <= 1.5                          | 2.0                   | argument_denied
            args.n == 2.0 && args.n in [1.5, 2.0]  | 2.0                   | no_rule_matched
            args.n * 2.0 < 5.0 && args.n % 2 == 0  | 2.0                   | no_rule_matched
            args.n * 2.0 < 5.0                     | 2                     | no_rule_matched
            args.n * 2.0 < 5.0                     | 3.0                   | argument_denied
            1.0 / args.n + 1.0 - args.n == -0.5    | 2.0                   | no_rule_matched
            args.n[0] + args.n[1] == 3.5           | [2.0,1.5]             | no_rule_matched
            args.n * 2 == 5                        | 2.5                   | no_rule_matched
            args.n / 2 == 2 && args.n / 2.0 == 2.5 | 5.0                   | no_rule_matched
            args.n == 0.1                          | 0.1                   | no_rule_matched
            args.n > 0.3                           | 0.30000000000000004   | no_rule_matched
            args.n > 1                             | 1e300                 | no_rule_matched
            args.n == 9007199254740993             | 9007199254740993      | no_rule_matched
            args.n * 1.0 <= 9007199254740992.0     | 9007199254740993      | argument_denied
            args.n <= 9007199254740992             | 9007199254740993      | argument_denied
            args.n % 2 == 0                        | 9007199254740993.0    | ambiguous_call
            args.n == 2                            | 2.0000000000000000001 | ambiguous_call
            args.n != 2                            | 2.0000000000000000001 | ambiguous_call
            args.n <= 9223372036854775807          | 9223372036854775809   | ambiguous_call
            args.n <= 0                            | 1e-999999999          | ambiguous_call
            args.n > 0                             | 1e999999999           | ambiguous_call
            """)
    void aNumberIsJudgedByItsValueAndNeverRounded(String expression, String number, String reason) {
        CallerPolicy policy = Policies.policy(Policies.object(
                "GlobalToolGuard",
                "name: g",
                "selector: {}, match: [{domains: [mcp.test]}], tools: [{require: [{expression: '" + expression
                        + "', message: no way}]}]"));
        Body call = Body.of(Stage.call("count", "{\"n\":" + number + "}").getBytes(UTF_8));

        assertThat(Judged.of(policy, Policies.request("POST", "mcp.test", "/mcp"), call)
                        .reason()
                        .code())
                .isEqualTo(reason);
    }
}
