package dev.toolgate.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.net.Addresses;
import dev.toolgate.stage.Message;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class DoctorEndpointTest {
    @RegisterExtension
    final Stage stage = new Stage();

    @Test
    void aCallerLearnsOfItselfAloneAndNothingIsDialled() throws Exception {
        Origin origin = stage.tlsOrigin();
        stage.start(Stage.ALLOW_LIST);
        Message answer = ask("127.0.0.2", "?url=https://mcp.example.com:" + origin.port() + "/mcp");
        assertThat(answer.text())
                .isEqualTo("{\"source\":\"127.0.0.2\",\"namespace\":\"agents\",\"pod\":\"builder\","
                        + "\"labels\":{\"app\":\"builder\"},\"addresses\":[\"127.0.0.1\"],"
                        + "\"inspected\":true,\"toolPolicy\":true}");
        assertThat(stage.decision(answer).path("result").asString()).isEqualTo("answered");
        assertThat(origin.connections()).isZero();
    }

    @Test
    void anUnknownCallerLearnsOnlyItsAddress() throws Exception {
        stage.start(Stage.ALLOW_LIST);
        assertThat(ask("127.0.0.9", "?url=https://mcp.example.com/mcp").text())
                .isEqualTo("{\"source\":\"127.0.0.9\",\"result\":\"blocked\",\"reason\":\"unknown_caller\"}");
    }

    @Test
    void aMalformedQuestionIsABadRequest() throws Exception {
        stage.start(Stage.ALLOW_LIST);
        assertThat(ask("127.0.0.1", "?url=%zz").status()).isEqualTo(400);
        assertThat(ask("127.0.0.1", "?url=nonsense").status()).isEqualTo(400);
    }

    private Message ask(String source, String query) throws IOException {
        return stage.proxyFrom(Addresses.parse(source))
                .ask("GET http://toolgate.invalid/" + query + " HTTP/1.1\r\nHost: toolgate.invalid\r\n\r\n");
    }
}
