// Common names and real cities. American, British, German and French phones lie in the ranges
// kept for fiction; Brazilian and Japanese ones have an exchange that starts with 1, as none does.
#include "synth/locale.h"

#define ENGLISH_WORDS                                                                              \
    "account order service delivery customer report team review payment "                          \
    "request update support product price quality change week morning "                            \
    "project meeting new late quick simple clear helpful open ready small "                        \
    "large needs sends shows keeps finds makes checks arrives the a with for "                     \
    "after before every our their and"

static const City american_cities[] = {
    {"New York", "NY", "1002%", "212-555-01##"},
    {"Los Angeles", "CA", "9001#", "213-555-01##"},
    {"Chicago", "IL", "6061#", "312-555-01##"},
    {"Houston", "TX", "7700%", "713-555-01##"},
    {"Phoenix", "AZ", "8501#", "602-555-01##"},
    {"Philadelphia", "PA", "1912#", "215-555-01##"},
    {"San Antonio", "TX", "7821#", "210-555-01##"},
    {"San Diego", "CA", "9210%", "619-555-01##"},
    {"Dallas", "TX", "7520%", "214-555-01##"},
    {"Austin", "TX", "7875#", "512-555-01##"},
    {"Jacksonville", "FL", "3220%", "904-555-01##"},
    {"Columbus", "OH", "4321#", "614-555-01##"},
    {"Charlotte", "NC", "2820%", "704-555-01##"},
    {"Indianapolis", "IN", "4622#", "317-555-01##"},
    {"San Francisco", "CA", "9411#", "415-555-01##"},
    {"Seattle", "WA", "9810%", "206-555-01##"},
    {"Denver", "CO", "8020%", "303-555-01##"},
    {"Nashville", "TN", "3720%", "615-555-01##"},
    {"Boston", "MA", "0211#", "617-555-01##"},
    {"Portland", "OR", "9721#", "503-555-01##"},
    {"Las Vegas", "NV", "8910%", "702-555-01##"},
    {"Detroit", "MI", "4820%", "313-555-01##"},
    {"Baltimore", "MD", "2121#", "410-555-01##"},
    {"Milwaukee", "WI", "5321#", "414-555-01##"},
    {"Albuquerque", "NM", "8710%", "505-555-01##"},
    {"Atlanta", "GA", "3031#", "404-555-01##"},
    {"Omaha", "NE", "6810%", "402-555-01##"},
    {"Minneapolis", "MN", "5540%", "612-555-01##"},
    {"Miami", "FL", "3313#", "305-555-01##"},
    {"New Orleans", "LA", "7011%", "504-555-01##"},
};

static const City british_cities[] = {
    {"London", "England", "SE% #AB", "020 7946 0###"},
    {"Leeds", "England", "LS% #DE", "0113 496 0###"},
    {"Sheffield", "England", "S% #FG", "0114 496 0###"},
    {"Nottingham", "England", "NG% #HJ", "0115 496 0###"},
    {"Leicester", "England", "LE% #LN", "0116 496 0###"},
    {"Bristol", "England", "BS% #PQ", "0117 496 0###"},
    {"Reading", "England", "RG1 #RS", "0118 496 0###"},
    {"Birmingham", "England", "B% #TU", "0121 496 0###"},
    {"Edinburgh", "Scotland", "EH% #WX", "0131 496 0###"},
    {"Glasgow", "Scotland", "G4 #YZ", "0141 496 0###"},
    {"Liverpool", "England", "L% #BA", "0151 496 0###"},
    {"Manchester", "England", "M1% #ED", "0161 496 0###"},
    {"Newcastle upon Tyne", "England", "NE% #GF", "0191 498 0###"},
    {"Cardiff", "Wales", "CF10 #JH", "029 2018 0###"},
};

static const City german_cities[] = {
    {"Berlin", "Berlin", "10%#7", "030 23125###"},
    {"Hamburg", "Hamburg", "220#9", "040 66969###"},
    {"München", "Bayern", "80%39", "089 99998###"},
    {"Köln", "Nordrhein-Westfalen", "5067#", "0221 4710###"},
    {"Frankfurt am Main", "Hessen", "6031%", "069 90009###"},
};

static const City french_cities[] = {
    {"Paris", "Île-de-France", "7501#", "01 99 00 1# ##"},
    {"Versailles", "Île-de-France", "78000", "01 99 00 2# ##"},
    {"Nantes", "Pays de la Loire", "44000", "02 61 91 1# ##"},
    {"Rennes", "Bretagne", "35000", "02 61 91 2# ##"},
    {"Lille", "Hauts-de-France", "59000", "03 53 01 1# ##"},
    {"Strasbourg", "Grand Est", "67000", "03 53 01 2# ##"},
    {"Lyon", "Auvergne-Rhône-Alpes", "6900%", "04 65 71 1# ##"},
    {"Marseille", "Provence-Alpes-Côte d'Azur", "1300%", "04 65 71 2# ##"},
    {"Toulouse", "Occitanie", "31000", "05 36 49 1# ##"},
    {"Bordeaux", "Nouvelle-Aquitaine", "33000", "05 36 49 2# ##"},
};

static const City spanish_cities[] = {
    {"Madrid", "Comunidad de Madrid", "280%#", "915 ### ###"},
    {"Barcelona", "Cataluña", "0801#", "933 ### ###"},
    {"Valencia", "Comunidad Valenciana", "4601#", "963 ### ###"},
    {"Sevilla", "Andalucía", "4100%", "954 ### ###"},
    {"Zaragoza", "Aragón", "5000%", "976 ### ###"},
    {"Málaga", "Andalucía", "2900%", "952 ### ###"},
    {"Murcia", "Región de Murcia", "3000%", "968 ### ###"},
    {"Bilbao", "País Vasco", "4800%", "944 ### ###"},
    {"Valladolid", "Castilla y León", "4700%", "983 ### ###"},
    {"Vigo", "Galicia", "3620%", "986 ### ###"},
};

static const City brazilian_cities[] = {
    {"São Paulo", "SP", "04###-##0", "(11) 10##-####", '8'},
    {"Rio de Janeiro", "RJ", "22###-##0", "(21) 10##-####", '7'},
    {"Belo Horizonte", "MG", "30%##-##0", "(31) 10##-####", '6'},
    {"Curitiba", "PR", "80###-##0", "(41) 10##-####", '9'},
    {"Porto Alegre", "RS", "90###-##0", "(51) 10##-####", '0'},
    {"Brasília", "DF", "70###-##0", "(61) 10##-####", '1'},
    {"Salvador", "BA", "40###-##0", "(71) 10##-####", '5'},
    {"Recife", "PE", "50###-##0", "(81) 10##-####", '4'},
    {"Fortaleza", "CE", "60###-##0", "(85) 10##-####", '3'},
    {"Manaus", "AM", "690##-##0", "(92) 10##-####", '2'},
};

static const City japanese_cities[] = {
    {"新宿区", "東京都", "160-00#%", "03-10##-####"},
    {"大阪市北区", "大阪府", "530-00#%", "06-10##-####"},
    {"横浜市中区", "神奈川県", "231-00#%", "045-1##-####"},
    {"名古屋市中区", "愛知県", "460-00#%", "052-1##-####"},
    {"札幌市中央区", "北海道", "060-00#%", "011-1##-####"},
    {"福岡市博多区", "福岡県", "812-00#%", "092-1##-####"},
    {"神戸市中央区", "兵庫県", "650-00#%", "078-1##-####"},
    {"京都市下京区", "京都府", "600-80#%", "075-1##-####"},
    {"仙台市青葉区", "宮城県", "980-00#%", "022-1##-####"},
    {"広島市中区", "広島県", "730-00#%", "082-1##-####"},
};

static const LocaleFacts american = {
    .name = "en_US",
    .country_name = "United States",
    .calling_code = "1",
    .women = "Mary|Patricia|Jennifer|Linda|Elizabeth|Barbara|Susan|Jessica|Sarah|"
             "Karen|Lisa|Nancy|Sandra|Ashley|Emily|Kimberly|Donna|Michelle|Carol|"
             "Amanda|Melissa|Deborah|Stephanie|Rebecca|Laura|Cynthia|Amy|Angela|Emma|"
             "Nicole|Samantha|Rachel|Maria|Heather|Olivia|Victoria|Lauren|Megan|"
             "Hannah|Grace|Madison|Abigail|Jasmine|Natalie|Sophia|Kayla|Priya|Mei|"
             "Aaliyah|Gabriela",
    .men = "James|Robert|John|Michael|David|William|Richard|Joseph|Thomas|"
           "Christopher|Charles|Daniel|Matthew|Anthony|Mark|Steven|Andrew|Paul|"
           "Joshua|Kenneth|Kevin|Brian|Timothy|Jason|Jeffrey|Ryan|Jacob|Nicholas|"
           "Eric|Jonathan|Justin|Scott|Brandon|Benjamin|Samuel|Gregory|Patrick|"
           "Tyler|Aaron|Jose|Nathan|Henry|Ethan|Noah|Carlos|Marcus|Andre|Wei|Raj|"
           "Omar",
    .families = "Smith|Johnson|Williams|Brown|Jones|Garcia|Miller|Davis|Rodriguez|"
                "Martinez|Hernandez|Lopez|Gonzalez|Wilson|Anderson|Thomas|Taylor|Moore|"
                "Jackson|Martin|Lee|Perez|Thompson|White|Harris|Sanchez|Clark|Ramirez|"
                "Lewis|Robinson|Walker|Young|Allen|King|Wright|Torres|Nguyen|Hill|Flores|"
                "Green|Adams|Nelson|Baker|Hall|Rivera|Campbell|Mitchell|Carter|Roberts|"
                "Phillips|Evans|Turner|Parker|Cruz|Collins|Reyes|Stewart|Morris|Murphy|"
                "Cook|Rogers|Ortiz|Morgan|Cooper|Peterson|Bailey|Reed|Kelly|Kim|Cox|Ward|"
                "Chen|Brooks|Bennett|Gray|Patel|Myers|Foster|Sullivan|Washington",
    .streets = "Maple Street|Oak Avenue|Cedar Lane|Pine Street|Elm Street|Lakeview "
               "Drive|Hillcrest Road|Sunset Boulevard|Park Avenue|Willow Court|Lincoln "
               "Avenue|Jefferson Street|Ridge Road|Meadow Lane|Chestnut Street|River "
               "Road|Highland Avenue|Spring Street|Walnut Street|Forest Drive|Franklin "
               "Street|Prospect Avenue|Dogwood Drive|Union Street",
    .companies = "F Inc.|F LLC|F & F|F Group|F Logistics|F Systems Inc.|F-F Holdings|F "
                 "Supply Co.",
    .words = ENGLISH_WORDS,
    .name_layout = "G F",
    .street_layout = "N S",
    .address_layout = "L, C, R P",
    .space = " ",
    .full_stop = ".",
    .cities = american_cities,
    .city_count = COUNT(american_cities),
};

static const LocaleFacts british = {
    .name = "en_GB",
    .country_name = "United Kingdom",
    .calling_code = "44",
    .women = "Olivia|Amelia|Isla|Emily|Poppy|Sophie|Charlotte|Lucy|Chloe|Freya|Imogen|"
             "Harriet|Eleanor|Alice|Gemma|Claire|Helen|Fiona|Joanne|Nicola|Margaret|"
             "Gillian|Alison|Catherine|Siân|Niamh|Aisha|Zara|Bethany|Rosie|Phoebe|"
             "Holly",
    .men = "Oliver|George|Harry|Jack|Alfie|Thomas|James|William|Callum|Lewis|Ian|"
           "Graham|Nigel|Colin|Stuart|Neil|Simon|Gareth|Rhys|Owen|Alistair|Duncan|"
           "Edward|Arthur|Oscar|Mohammed|Imran|Liam|Peter|Martin|Philip|Trevor",
    .families = "Smith|Jones|Taylor|Brown|Williams|Wilson|Davies|Evans|Thomas|Roberts|"
                "Walker|Wright|Robinson|Thompson|Hughes|Edwards|Green|Hall|Wood|Harris|"
                "Clarke|Patel|Khan|Jackson|Turner|Hill|Cooper|Ward|Morris|Harrison|"
                "Watson|Baker|Griffiths|Campbell|Stewart|Murray|Fraser|Reid|Chapman|"
                "Holmes|Shaw|Booth|Fletcher|Pearson|Lloyd|Singh|Begum|Barker",
    .streets = "High Street|Station Road|Church Lane|Victoria Road|Mill Lane|Park Road|"
               "Manor Close|Queens Road|Albert Terrace|Orchard Way|Chapel Street|Grange "
               "Road|School Lane|Kings Crescent|Windsor Avenue|Springfield Gardens",
    .companies = "F Ltd|F & F LLP|F plc|F & Sons Ltd|F Trading Ltd|F-F Group",
    .words = ENGLISH_WORDS,
    .name_layout = "G F",
    .street_layout = "N S",
    .address_layout = "L, C, P",
    .space = " ",
    .full_stop = ".",
    .cities = british_cities,
    .city_count = COUNT(british_cities),
};

static const LocaleFacts german = {
    .name = "de_DE",
    .country_name = "Deutschland",
    .calling_code = "49",
    .women = "Anna|Maria|Ursula|Monika|Petra|Sabine|Claudia|Susanne|Birgit|Andrea|"
             "Stefanie|Katrin|Julia|Lena|Laura|Lea|Hannah|Mia|Johanna|Greta|Heike|"
             "Renate|Ingrid|Anja|Franziska|Katharina|Jana|Nele|Bärbel|Ayla|Silke|"
             "Marlene",
    .men = "Peter|Michael|Thomas|Andreas|Wolfgang|Klaus|Jürgen|Stefan|Uwe|Frank|"
           "Markus|Matthias|Jan|Lukas|Felix|Jonas|Leon|Paul|Maximilian|Tobias|"
           "Florian|Sebastian|Dieter|Günter|Jörg|Ralf|Dirk|Sven|Moritz|Emre|Niklas|"
           "Bernd",
    .families = "Müller|Schmidt|Schneider|Fischer|Weber|Meyer|Wagner|Becker|Schulz|"
                "Hoffmann|Schäfer|Koch|Bauer|Richter|Klein|Wolf|Schröder|Neumann|Schwarz|"
                "Zimmermann|Braun|Krüger|Hofmann|Hartmann|Lange|Werner|Krause|Lehmann|"
                "Köhler|Herrmann|König|Walter|Huber|Kaiser|Fuchs|Peters|Scholz|Möller|"
                "Weiß|Jung|Hahn|Vogel|Keller|Berger|Winkler|Roth|Yilmaz|Nowak",
    .streets = "Hauptstraße|Schulstraße|Gartenstraße|Bahnhofstraße|Bergstraße|"
               "Lindenallee|Birkenweg|Kirchplatz|Goethestraße|Schillerstraße|Am "
               "Mühlbach|Wiesenweg|Ringstraße|Rosenweg|Mozartstraße|Am Markt",
    .companies = "F GmbH|F AG|F & F KG|F Technik GmbH|F GmbH & Co. KG|F Handel OHG",
    .words = "Auftrag Kunde Lieferung Rechnung Bericht Termin Frage Preis Woche "
             "Angebot Zahlung Projekt neu schnell einfach offen bereit heute morgen "
             "wieder kommt braucht zeigt prüft sendet bleibt der die das mit für nach "
             "und ohne",
    .name_layout = "G F",
    .street_layout = "S N",
    .address_layout = "L, P C",
    .space = " ",
    .full_stop = ".",
    .cities = german_cities,
    .city_count = COUNT(german_cities),
};

static const LocaleFacts french = {
    .name = "fr_FR",
    .country_name = "France",
    .calling_code = "33",
    .women = "Marie|Nathalie|Isabelle|Sylvie|Catherine|Françoise|Martine|Sophie|"
             "Céline|Émilie|Aurélie|Julie|Léa|Manon|Chloé|Inès|Jade|Louise|Juliette|"
             "Hélène|Élodie|Sandrine|Valérie|Pauline|Margaux|Amélie|Océane|Brigitte|"
             "Nadia|Mathilde|Claire|Agnès",
    .men = "Jean|Pierre|Michel|Philippe|Alain|Nicolas|Christophe|Laurent|Frédéric|"
           "Stéphane|Julien|Sébastien|Thomas|Antoine|Maxime|Lucas|Hugo|Louis|Théo|"
           "Gabriel|Raphaël|François|Olivier|Thierry|Benoît|Guillaume|Mathieu|Rémi|"
           "Karim|Yves|Étienne|Baptiste",
    .families = "Martin|Bernard|Thomas|Petit|Robert|Richard|Durand|Dubois|Moreau|Laurent|"
                "Simon|Michel|Lefèvre|Leroy|Roux|David|Bertrand|Morel|Fournier|Girard|"
                "Bonnet|Dupont|Lambert|Fontaine|Rousseau|Vincent|Faure|André|Mercier|"
                "Blanc|Guérin|Boyer|Garnier|Chevalier|Legrand|Gauthier|Perrin|Robin|"
                "Clément|Morin|Roussel|Masson|Marchand|Duval|Lemaire|Benali|Diallo|Renaud",
    .streets = "rue de la Paix|rue Victor Hugo|avenue Jean Jaurès|rue Pasteur|boulevard "
               "Voltaire|rue des Lilas|place de la Mairie|rue du Moulin|allée des "
               "Tilleuls|rue de la Gare|impasse des Roses|chemin des Vignes|rue des "
               "Écoles|avenue de la République|quai du Port|rue du Château",
    .companies = "F SARL|F SA|F et F|F et Fils|Groupe F|F Conseil SAS",
    .words = "commande client livraison facture rapport équipe demande prix semaine "
             "projet paiement service nouveau rapide simple ouvert prêt demain encore "
             "arrive montre vérifie envoie reste le la un une avec pour après et sans",
    .name_layout = "G F",
    .street_layout = "N S",
    .address_layout = "L, P C",
    .space = " ",
    .full_stop = ".",
    .cities = french_cities,
    .city_count = COUNT(french_cities),
};

static const LocaleFacts spanish = {
    .name = "es_ES",
    .country_name = "España",
    .calling_code = "34",
    .has_two_family_names = true,
    .women = "María|Carmen|Ana|Isabel|Laura|Cristina|Marta|Lucía|Elena|Pilar|Dolores|"
             "Teresa|Rosa|Paula|Sara|Raquel|Beatriz|Nuria|Silvia|Irene|Patricia|Rocío|"
             "Alba|Sofía|Inés|Mónica|Alicia|Noelia|Montserrat|Ainhoa|Begoña|Claudia",
    .men = "Antonio|Manuel|José|Francisco|David|Juan|Javier|Daniel|Carlos|Jesús|"
           "Alejandro|Miguel|Rafael|Pablo|Pedro|Ángel|Sergio|Fernando|Jorge|Luis|"
           "Alberto|Álvaro|Adrián|Diego|Raúl|Enrique|Ramón|Iván|Rubén|Jordi|Iñaki|"
           "Andrés",
    .families = "García|Rodríguez|González|Fernández|López|Martínez|Sánchez|Pérez|Gómez|"
                "Martín|Jiménez|Hernández|Ruiz|Díaz|Moreno|Muñoz|Álvarez|Romero|"
                "Gutiérrez|Alonso|Navarro|Torres|Domínguez|Ramos|Vázquez|Gil|Serrano|"
                "Molina|Blanco|Suárez|Castro|Ortega|Delgado|Ortiz|Marín|Rubio|Núñez|Sanz|"
                "Iglesias|Garrido",
    .streets = "Calle Mayor|Calle Real|Avenida de la Constitución|Plaza de España|Calle "
               "del Sol|Calle de la Iglesia|Paseo del Prado|Calle Cervantes|Calle Nueva|"
               "Avenida del Mar|Calle de los Olivos|Camino Viejo|Calle San Juan|Ronda "
               "del Norte|Calle de la Fuente|Calle Goya",
    .companies = "F S.L.|F S.A.|F y F S.L.|Grupo F|Hermanos F|Comercial F S.A.",
    .words = "pedido cliente entrega factura informe equipo consulta precio semana "
             "proyecto pago servicio nuevo rápido sencillo abierto listo mañana "
             "siempre llega muestra revisa envía queda el la un una con para tras y "
             "sin",
    .name_layout = "G F",
    .street_layout = "S, N",
    .address_layout = "L, P C",
    .space = " ",
    .full_stop = ".",
    .cities = spanish_cities,
    .city_count = COUNT(spanish_cities),
};

static const LocaleFacts brazilian = {
    .name = "pt_BR",
    .country_name = "Brasil",
    .calling_code = "55",
    .has_two_family_names = true,
    .women = "Maria|Ana|Francisca|Antônia|Adriana|Juliana|Márcia|Fernanda|Patrícia|"
             "Aline|Camila|Amanda|Bruna|Jéssica|Letícia|Júlia|Luciana|Vanessa|Mariana|"
             "Gabriela|Vitória|Larissa|Cláudia|Beatriz|Luana|Sônia|Renata|Eliane|"
             "Isabela|Helena|Raquel|Débora",
    .men = "José|João|Antônio|Francisco|Carlos|Paulo|Pedro|Lucas|Luiz|Marcos|"
           "Gabriel|Rafael|Daniel|Marcelo|Bruno|Eduardo|Felipe|Raimundo|Rodrigo|"
           "Mateus|André|Fernando|Fábio|Leonardo|Gustavo|Guilherme|Leandro|Tiago|"
           "Ricardo|Vinícius|Caio|Sebastião",
    .families = "Silva|Santos|Oliveira|Souza|Rodrigues|Ferreira|Alves|Pereira|Lima|Gomes|"
                "Costa|Ribeiro|Martins|Carvalho|Almeida|Lopes|Soares|Fernandes|Vieira|"
                "Barbosa|Rocha|Dias|Nascimento|Andrade|Moreira|Nunes|Marques|Machado|"
                "Mendes|Freitas|Cardoso|Ramos|Gonçalves|Santana|Teixeira|Araújo|Melo|"
                "Pinto|Batista|Campos",
    .streets = "Rua das Flores|Avenida Brasil|Rua São José|Rua Sete de Setembro|Avenida "
               "Santos Dumont|Rua Tiradentes|Rua da Paz|Travessa do Comércio|Rua Dom "
               "Pedro II|Alameda dos Ipês|Rua Bela Vista|Rua Rui Barbosa|Avenida das "
               "Palmeiras|Rua Boa Esperança|Praça da Matriz|Rua Castro Alves",
    .companies = "F Ltda.|F S.A.|F e F Ltda.|Grupo F|F e Filhos|Comercial F Ltda.",
    .words = "pedido cliente entrega fatura relatório equipe dúvida preço semana "
             "projeto pagamento serviço novo rápido simples aberto pronto amanhã "
             "sempre chega mostra confere envia fica o a um uma com para após e sem",
    .name_layout = "G F",
    .street_layout = "S, N",
    .address_layout = "L, C - R, P",
    .space = " ",
    .full_stop = ".",
    .cities = brazilian_cities,
    .city_count = COUNT(brazilian_cities),
};

static const LocaleFacts japanese = {
    .name = "ja_JP",
    .country_name = "日本",
    .calling_code = "81",
    .space = "",
    .full_stop = "。",
    .women = "陽子:yoko|恵子:keiko|裕子:yuko|直美:naomi|由美:yumi|美咲:misaki|愛:ai|"
             "彩:aya|舞:mai|結衣:yui|陽菜:hina|葵:aoi|さくら:sakura|真由美:mayumi|"
             "智子:tomoko|久美子:kumiko|香織:kaori|麻衣:mai|七海:nanami|千尋:chihiro|"
             "幸子:sachiko|明美:akemi|優花:yuka|美穂:miho",
    .men = "太郎:taro|誠:makoto|浩:hiroshi|健一:kenichi|大輔:daisuke|翔太:shota|"
           "拓也:takuya|健太:kenta|直樹:naoki|達也:tatsuya|蓮:ren|大翔:hiroto|"
           "悠真:yuma|隆:takashi|茂:shigeru|修:osamu|和也:kazuya|亮:ryo|学:manabu|"
           "剛:tsuyoshi|雄太:yuta|哲也:tetsuya|清:kiyoshi|陸:riku",
    .families = "佐藤:sato|鈴木:suzuki|高橋:takahashi|田中:tanaka|伊藤:ito|渡辺:watanabe|"
                "山本:yamamoto|中村:nakamura|小林:kobayashi|加藤:kato|吉田:yoshida|"
                "山田:yamada|佐々木:sasaki|山口:yamaguchi|松本:matsumoto|井上:inoue|"
                "木村:kimura|林:hayashi|斎藤:saito|清水:shimizu|山崎:yamazaki|森:mori|"
                "池田:ikeda|橋本:hashimoto|阿部:abe|石川:ishikawa|前田:maeda|藤田:fujita|"
                "小川:ogawa|岡田:okada|後藤:goto|長谷川:hasegawa",
    .streets = "本町1丁目|栄町2丁目|緑町3丁目|旭町1丁目|桜台4丁目|若葉2丁目|中町5丁目|"
               "東町3丁目|幸町1丁目|松原2丁目|青葉台3丁目|宮前4丁目",
    .companies = "株式会社F|F商事株式会社|F工業株式会社|有限会社F|F電機株式会社|合同会社F",
    .words = "注文を お客様の 配送が 請求書を 報告の 担当者が 価格は 来週の 会議で "
             "支払いを 商品の 在庫が 新しい すぐに 明日 確認して 送付して 変更の 予定 "
             "連絡",
    .name_layout = "F G",
    .street_layout = "SN",
    .address_layout = "〒P RCL",
    .cities = japanese_cities,
    .city_count = COUNT(japanese_cities),
};

const LocaleFacts *const locale_facts[COUNTRY_COUNT] = {
    [COUNTRY_US] = &american, [COUNTRY_GB] = &british, [COUNTRY_DE] = &german,
    [COUNTRY_FR] = &french,   [COUNTRY_ES] = &spanish, [COUNTRY_BR] = &brazilian,
    [COUNTRY_JP] = &japanese,
};
